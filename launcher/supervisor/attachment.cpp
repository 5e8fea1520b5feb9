#include "launcher/supervisor/attachment.hpp"

#include <algorithm>
#include <array>

namespace srt::launcher {
namespace {

constexpr std::chrono::seconds time_for_own_proxy_to_finish(5);      // It may take 3 to accept and 1 to serve.
constexpr std::chrono::seconds time_for_shared_proxy_to_finish(30);  // It may wait 20 for its host.
constexpr std::size_t max_backlog = 16 * mib;

}  // namespace

Result<> Attachment::start_process() {
  if (process_ == nullptr || link_.is_open()) return {};
  auto link = process_->start();
  if (!link) return failure_of(link);
  link_ = std::move(*link);
  return {};
}

Result<> Attachment::begin() {
  const Result<> handed = hand_over();
  return handed ? handed : not_attached(handed.error());
}

Result<control::Ready> Attachment::await_ready() {
  is_awaited_ = true;
  const Result<> answered = await_answer();
  if (!answered) return not_attached(answered.error());
  return ready_.value_or(control::Ready());
}

std::unexpected<Error> Attachment::not_attached(const Error& why) const {
  return process_ != nullptr ? std::unexpected(why) : fail("cannot attach to the shared proxy: {}", why.message);
}

Result<> Attachment::attach_on_demand() {
  if (!link_.is_undialled()) return hand_over();
  awaits_welcome_ = true;
  return link_.dial_late();
}

Result<> Attachment::hand_over() {
  const ProxySockets sockets = std::exchange(sockets_, {});
  if (auto started = start_process(); !started) return started;
  control::Attach message = terms_.message();
  if (auto update = std::exchange(update_, std::nullopt)) message.update = std::move(update->settings);
  has_handed_over_ = true;
  return link_.attach(std::move(message), sockets);
}

Result<> Attachment::await_answer() {
  const Deadline deadline(max_answer_time);
  while (link_.is_open() && !ready_) {
    std::array watched{link_.interest(), process_interest()};
    if (!deadline.poll(watched)) return fail("srt-proxy did not answer within {} s", max_answer_time.count());
    if (watched[1].revents != 0 && !process_->copy_available_messages()) break;
    if (auto exchanged = exchange(); !exchanged) return failure_of(exchanged);
  }
  if (ready_) return {};
  if (process_ == nullptr) return fail("it closed the connection");
  process_->copy_last_messages();
  return fail("srt-proxy failed to start");
}

void Attachment::update(control::Update update) {
  update.cuts = update.cuts || (update_ && update_->cuts);
  update.wants_done = update.wants_done || (update_ && update_->wants_done);
  update_ = std::move(update);
  // It may take permissions away, so the old settings must not stay in force.
  if (auto sent = send_available(); !sent) abandon(sent.error().message);
}

bool Attachment::owes_confirmation() const {
  return has_handed_over_ && !is_lost_ && (unconfirmed_ > 0 || (update_ && update_->wants_done));
}

void Attachment::answer(const control::Answer& answer) {
  if (link_.is_open()) link_.write(control::encode(answer));
}

void Attachment::tell_of(const Violation& violation) {
  if (!link_.is_open()) return;
  if (link_.backlog() >= max_backlog || !link_.send(control::encode(violation))) terms_.violations.count_lost(1);
}

void Attachment::add_interests(std::vector<pollfd>& interests) const {
  interests.insert(interests.end(), {link_.interest(), process_interest()});
  for (const auto& [use, fd] : sockets_) {
    interests.push_back({awaits_welcome_ || use.role == control::Role::socket_source ? -1 : fd.get(), POLLIN});
  }
}

std::span<const pollfd> Attachment::attend(std::span<const pollfd> found) {
  const auto sockets = found.subspan(2, sockets_.size());
  if (found[0].revents != 0 && link_.is_open()) {
    const Result<> exchanged = exchange();
    if (!exchanged || (!link_.is_open() && process_ == nullptr)) abandon_after(exchanged);
  }
  // A proxy of our own has ended once it has nothing more to say.
  if (found[1].revents != 0 && process_interest().fd >= 0 && !process_->copy_available_messages()) {
    abandon("srt-proxy has ended");
  }
  if (std::ranges::any_of(sockets, [](const pollfd& socket) { return socket.revents != 0; })) {
    if (auto begun = attach_on_demand(); !begun) abandon(begun.error().message);
  }
  return found.subspan(2 + sockets.size());
}

Result<> Attachment::finish() {
  const Deadline deadline(process_ != nullptr ? time_for_own_proxy_to_finish : time_for_shared_proxy_to_finish);
  catch_up(deadline);
  if (!awaits_welcome_) sockets_.clear();       // Now, while the kernel takes the sandbox apart.
  if (!has_handed_over_ && !awaits_welcome_) {  // Nothing was asked of the proxy.
    if (process_ != nullptr) process_->stop();
    return {};
  }
  if (!link_.is_open()) return {};
  Result<> exchanged = let_go(deadline);
  if (ready_) return exchanged;
  abandon_after(exchanged);  // The command wanted the network, and never had it.
  return {};
}

Result<> Attachment::let_go(const Deadline& deadline) {
  for (bool has_let_go = false; link_.is_open();) {
    if (!awaits_welcome_ && link_.backlog() == 0 && !std::exchange(has_let_go, true)) link_.end_stream();
    pollfd watched = link_.interest();
    if (!deadline.poll({&watched, 1})) return fail("srt-proxy did not finish in time");
    if (auto exchanged = exchange(); !exchanged) return exchanged;
  }
  return {};
}

// Since we last looked, the command may have connected, sent and ended; or it may have ended because the proxy had.
void Attachment::catch_up(const Deadline& deadline) {
  for (std::vector<pollfd> found; !deadline.has_passed(); found.clear()) {
    add_interests(found);
    if (poll(found.data(), found.size(), 0) <= 0) return;
    attend(found);
  }
}

Result<> Attachment::exchange() {
  if (auto sent = send_available(); !sent) return sent;
  link_.receive();
  for (;;) {
    auto frame = link_.next_frame();
    if (!frame) return failure_of(frame);
    if (!*frame) return {};
    if (auto taken = awaits_welcome_ ? take_welcome(**frame) : take(**frame); !taken) return taken;
  }
}

Result<> Attachment::send_available() {
  if (!has_handed_over_ || !link_.is_open()) return {};
  link_.flush();
  if (link_.backlog() > 0 || !update_) return {};
  if (update_->wants_done) ++unconfirmed_;
  return link_.send(control::encode(*std::exchange(update_, std::nullopt)));
}

Result<> Attachment::take_welcome(std::string_view frame) {
  auto welcome = control::decode_welcome(frame);
  if (!welcome) return failure_of(welcome);
  if (welcome->terminates_tls) return fail("it terminates TLS, which rules out --proxy-on-demand");
  if (welcome->wants_writes) return fail("it wants to be told of refused writes, which rules out --proxy-on-demand");
  awaits_welcome_ = false;
  return hand_over();
}

Result<> Attachment::take(std::string_view frame) {
  if (!ready_) {
    auto ready = control::decode_ready(frame);
    if (!ready) return failure_of(ready);
    ready_ = std::move(*ready);
    if (is_awaited_) return {};
    for (const std::string& warning : ready_->warnings) terms_.errors.report("warning: " + without_controls(warning));
    return {};
  }
  auto report = control::decode_report(frame);
  if (!report) return failure_of(report);
  if (auto* violation = std::get_if<Violation>(&*report)) terms_.violations.add(std::move(*violation));
  if (const auto* lost = std::get_if<control::Lost>(&*report)) terms_.violations.count_lost(lost->count);
  if (auto* question = std::get_if<control::Ask>(&*report)) terms_.console.ask(std::move(*question));
  if (const auto* withdrawn = std::get_if<control::Withdrawn>(&*report)) terms_.console.withdraw(withdrawn->id);
  if (std::holds_alternative<control::Done>(*report) && unconfirmed_ > 0) --unconfirmed_;
  return {};
}

// An exchange that did not fail met the end of the channel.
void Attachment::abandon_after(const Result<>& exchanged) {
  if (process_ != nullptr) return abandon(exchanged ? "srt-proxy has ended" : exchanged.error().message);
  abandon(exchanged ? "the shared proxy has gone" : "the shared proxy: " + exchanged.error().message);
}

void Attachment::abandon(std::string_view why) {
  if (process_ != nullptr) process_->stop();
  if (std::exchange(awaits_welcome_, false)) sockets_.clear();
  link_ = {};
  is_lost_ = sockets_.empty();  // Otherwise the first connection starts another.
  if (is_lost_) terms_.errors.report(fmt::format("{}, so {}", why, terms_.loss));
}

}  // namespace srt::launcher
