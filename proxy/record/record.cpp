#include "proxy/record/record.hpp"

#include <exception>

#include "proxy/io/loop.hpp"

namespace srt {
namespace {

// The query stays out, since secrets travel there.
std::string_view without_query(std::string_view target) { return target.substr(0, target.find_first_of("?#")); }

}  // namespace

Record::~Record() {
  if (is_finished_) return;
  const Refusal why{std::uncaught_exceptions() > 0 ? Cause::out_of_memory
                                                   : client_.why_cut().value_or(Cause::client_left)};
  const Ending ending = info_of(why.cause).ending;
  unless_out_of_memory([&] { write_ending("end", name_of(ending), ending, &why); });
}

void Record::aim(std::string_view host, std::uint16_t port) {
  admission_ = nullptr;
  host_ = host;
  port_ = port;
}

void Record::expect(const Admission& admission, bool is_direct) {
  recorder_.show_workload_of(client_);
  admission_ = &admission;
  host_ = admission.destination.host.text();
  is_direct_ = is_direct;
}

void Record::admit() {
  if (admission_ == nullptr) return;
  if (Client::Traffic* traffic = client_.traffic.get()) {
    if (!traffic->destination || protocol_ != Protocol::http) traffic->protocol = name_of(protocol_);
    if (!traffic->destination) traffic->destination = admission_->destination;
    if (traffic->destination != admission_->destination) traffic->has_other_destinations = true;
    if (address) traffic->address = address;
  }
  if (!std::exchange(is_admitted_, true)) write_admission(*admission_);
}

void Record::admit_also(const Admission& other) {
  const std::string_view own = std::exchange(host_, other.destination.host.text());
  const auto dialled = std::exchange(address, std::nullopt);
  write_admission(other);
  host_ = own;
  address = dialled;
}

void Record::write_admission(const Admission& admission) {
  const std::string_view outcome = admission.unlisted ? "report" : "allow";
  const std::string_view rule = admission.unlisted ? "mode: report" : admission.rule;
  workload_metrics().count_admission(protocol_, admission.unlisted);
  recorder_.log_.debug("{} {} {}:{} (by {})", outcome, name_of(protocol_), host_, port_, rule);
  if (recorder_.audit_ != nullptr) recorder_.audit_->write(line("decision", outcome).text("rule", rule));
}

void Record::count(Direction direction, std::size_t bytes) {
  if (bytes == 0) return;
  if (direction == Direction::to_client) note_first_byte();
  bytes_[std::to_underlying(direction)] += bytes;
  if (client_.traffic) client_.traffic->bytes[std::to_underlying(direction)] += bytes;
  workload_metrics().count_bytes(direction, bytes);
}

Duration Record::book(Direction direction, std::size_t bytes, Duration now) {
  const Workload& workload = *client_.workload();
  const Duration wait = workload.account().budget.book(workload.limits(), now, direction, bytes);
  if (wait > 0ms) throttled_.add(wait);
  workload_metrics().count_throttling(wait);
  return wait;
}

void Record::note_first_byte() {
  if (first_byte_.microseconds != 0) return;
  std::int64_t before = request_ != nullptr ? request_->decider.microseconds : 0;
  for (const TimeSpent step : {dial_times.dns, dial_times.dial, dial_times.tls}) before += step.microseconds;
  first_byte_.add(age_.elapsed() - std::chrono::microseconds(before));
}

void Record::finish() {
  if (!is_finished_) write_ending("end", name_of(Ending::completed), Ending::completed, nullptr);
}

void Record::finish(const Refusal& refusal) {
  if (is_finished_) return;
  const CauseInfo& info = info_of(refusal.cause);
  if (info.ending == Ending::cut || (info.ending == Ending::cancelled && is_admitted_)) {
    return write_ending("end", name_of(info.ending), info.ending, &refusal);
  }
  if (info.ending == Ending::failed) admit();
  if (refusal.cause == Cause::client_tls_failed) recorder_.metrics().add(Metrics::Counter::client_handshake_failures);
  if (refusal.cause == Cause::missing_secret) recorder_.metrics().add(Metrics::Counter::missing_secrets);
  if (!is_admitted_ || info.side != CauseInfo::Side::client) workload_metrics().count_refusal(protocol_, refusal.cause);
  report(refusal);
  write_ending("decision", info.ending == Ending::failed ? "fail" : "deny", info.ending, &refusal);
}

void Record::write_ending(std::string_view event, std::string_view outcome, Ending ending, const Refusal* refusal) {
  is_finished_ = true;
  if (request_ != nullptr && status != 101) recorder_.metrics().observe(Metrics::Histogram::request, age_.elapsed());
  if (recorder_.audit_ == nullptr) return;
  if (!address) address = dial_times.last_address;
  AuditLine last = line(event, outcome);
  last.word("ending", name_of(ending));
  if (refusal != nullptr)
    last.word("cause", name_of(refusal->cause)).text("reason", refusal->reason).text("rule", refusal->rule);
  if (status != 0) last.number("status", status);
  last.number("bytesToOrigin", bytes_[0]).number("bytesToClient", bytes_[1]);
  if (request_ != nullptr && is_admitted_) last.texts("credentials", request_->credentials.list());
  if (request_ != nullptr) last.milliseconds("deciderMs", request_->decider.microseconds);
  last.milliseconds("dnsMs", dial_times.dns.microseconds).milliseconds("dialMs", dial_times.dial.microseconds);
  last.milliseconds("tlsMs", dial_times.tls.microseconds).milliseconds("firstByteMs", first_byte_.microseconds);
  last.milliseconds("throttledMs", throttled_.microseconds);
  recorder_.audit_->write(last.milliseconds("durationMs", age_.elapsed() / 1us + 1));
}

AuditLine Record::line(std::string_view event, std::string_view outcome) const {
  AuditLine line = Recorder::line_about(client_, event);
  line.word("protocol", name_of(protocol_)).text("host", host_);
  if (port_ != 0) line.number("port", port_);
  line.endpoint("address", address).word("via", is_direct_ ? "" : "proxy");
  if (request_ != nullptr) {
    line.text("method", request_->head->method)
        .text("path", request_->is_target_read ? without_query(*request_->target) : "");
    line.word("access", request_->access);
  }
  line.word("outcome", outcome);
  return line;
}

void Record::report(const Refusal& refusal) const {
  if (client_.sandbox == nullptr && !recorder_.log_.debugs()) return;
  const auto violation = violation_for(refusal);
  if (!violation) return recorder_.log_.debug("fail {} {}:{} ({})", name_of(protocol_), host_, port_, refusal.reason);
  recorder_.log_.debug("{}", violation->line());
  if (client_.sandbox != nullptr) client_.sandbox->report(*violation);
}

std::optional<Violation> Record::violation_for(const Refusal& refusal) const {
  const CauseInfo::Violation kind = info_of(refusal.cause).violation;
  if (kind == CauseInfo::Violation::none || !client_.workload()) return std::nullopt;
  if (refusal.cause == Cause::too_many_tunnels && !client_.workload()->newly_out_of_tunnels()) return std::nullopt;
  const auto as = [&](std::string type, std::string target) {
    return Violation{std::move(type), std::move(target), refusal.reason, refusal.rule};
  };
  const bool is_lookup = protocol_ == Protocol::transparent && port_ == 0;
  const std::string place = is_lookup ? std::string(host_) : fmt::format("{}:{}", host_, port_);
  if (kind == CauseInfo::Violation::of_host || protocol_ >= Protocol::transparent) return as("network-outbound", place);
  if (protocol_ == Protocol::socks) return as("socks-tunnel", place);
  return as("http-request", request_ != nullptr ? request_line() : "CONNECT " + place);
}

std::string Record::request_line() const {
  const std::string& method = request_->head->method;
  const std::string_view path = without_query(*request_->target);
  const std::string_view query = path.size() < request_->target->size() ? "?…" : "";
  // The target could not be read, so it may hold a password anywhere before an `@`.
  if (!request_->is_target_read || host_.empty())
    return fmt::format("{} {}{}", method, path.substr(path.rfind('@') + 1), query);
  const std::string authority =
      admission_ != nullptr ? admission_->destination.authority(request_->secure ? 443 : 80) : std::string(host_);
  return fmt::format("{} {}://{}{}{}", method, request_->secure ? "https" : "http", authority, path, query);
}

}  // namespace srt
