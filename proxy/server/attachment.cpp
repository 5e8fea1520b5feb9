#include "proxy/server/attachment.hpp"

#include <sys/socket.h>

#include "certs/pem.hpp"
#include "policy/settings/load.hpp"

namespace srt {
namespace {

constexpr std::size_t max_queued_reports = 4 * mib;

Result<Settings> settings_of(json::Value document) {
  auto loaded = read_settings(std::move(document), "the launcher's settings", Program::proxy);
  if (!loaded) return failure_of(loaded);
  return std::move(loaded->settings);
}

}  // namespace

Attachment::Attachment(Loop& loop, Fd channel)
    : loop_(loop), channel_(loop, std::move(channel)), frames_(control::max_frame_size) {}

Attachment::~Attachment() {
  if (workload_) workload_->on_violation(nullptr);
}

Task<Result<Attachment::Frame>> Attachment::receive() {
  while (true) {
    auto frame = frames_.next();
    if (!frame) co_return failure_of(frame);
    if (*frame) co_return *frame;

    while (!channel_.take_read_turn()) co_await next(channel_.changed());
    const auto count = receive_with_fds(channel_.fd(), loop_.scratch(), passed_);
    if (count == 0 || (count < 0 && errno == ECONNRESET)) co_return Frame();
    if (count < 0 && (errno != EAGAIN || channel_.hung_up())) co_return fail_errno("cannot read the control channel");
    if (passed_.size() > control::max_sockets) co_return fail("the launcher sent too many descriptors");
    if (count < 0) channel_.read_blocked();
    if (count > 0) frames_.feed(std::string_view(loop_.scratch().data(), count));
  }
}

Task<bool> Attachment::send(std::string frames) {
  for (std::string_view rest = frames; !rest.empty();) {
    while (!channel_.writable() && !channel_.hung_up()) co_await next(channel_.changed());
    const auto count = ::send(channel_.fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && (errno != EAGAIN || channel_.hung_up())) co_return false;
    if (count < 0) channel_.write_blocked();
    if (count > 0) rest.remove_prefix(count);
  }
  co_return true;
}

Task<Result<Attachment::Sandbox>> Attachment::receive_sandbox() {
  Result<Frame> frame = co_await receive();
  if (!frame) co_return failure_of(frame);
  if (!*frame) co_return fail("the launcher closed the control channel");
  auto message = control::decode_attach(**frame);
  if (!message) co_return failure_of(message);
  auto settings = settings_of(std::move(message->settings));
  if (!settings) co_return failure_of(settings);
  std::vector<std::string> warnings;  // Only credentials.inject draws any, and a launcher sends none.
  auto vault = Vault::create(settings->network, settings->credentials, std::move(message->secrets), warnings);
  if (!vault) co_return failure_of(vault);
  if (passed_.size() != message->sockets.size()) {
    co_return fail("the launcher named {} sockets and sent {}", message->sockets.size(), passed_.size());
  }

  certs::load_configuration();  // The command may be able to change it later.
  auto workload = Workload::from(std::move(settings->network));
  if (!workload) co_return failure_of(workload);
  workload_ = std::move(*workload);
  workload_->set_vault(std::move(*vault));
  if (message->update) {
    if (auto applied = apply(std::move(*message->update)); !applied) co_return failure_of(applied);
  }
  if (message->wants_violations) workload_->on_violation([this](const Violation& violation) { enqueue(violation); });
  if (const certs::Authority* authority = workload_->authority()) {
    auto certificate = certs::to_pem(authority->certificate());
    if (!certificate) co_return failure_of(certificate);
    ready_.ca_certificate = std::move(*certificate);
  }
  Sandbox sandbox{workload_};
  for (std::size_t i = 0; i < passed_.size(); ++i)
    sandbox.sockets.emplace_back(message->sockets[i], std::move(passed_[i]));
  passed_.clear();
  co_return sandbox;
}

Task<Result<>> Attachment::serve(Task<> last_work) {
  reports_.insert(0, control::encode(ready_));
  Event all_sent;
  const Job<> sender(loop_, send_reports(), &all_sent);
  Result<> outcome = co_await take_updates();
  if (!outcome) co_return outcome;
  co_await std::move(last_work);
  let_go_ = true;
  reports_changed_.notify();
  while (!sender.done()) co_await next(all_sent);
  co_return outcome;
}

Task<Result<>> Attachment::take_updates() {
  while (true) {
    Result<Frame> frame = co_await receive();
    if (!frame) co_return failure_of(frame);
    if (!*frame) co_return Result<>();
    auto update = control::decode_news(**frame);
    if (!update) co_return failure_of(update);
    if (!std::holds_alternative<control::Update>(*update)) continue;
    if (auto applied = apply(std::move(std::get<control::Update>(*update).settings)); !applied) co_return applied;
  }
}

Result<> Attachment::apply(json::Value document) {
  auto settings = settings_of(std::move(document));
  if (!settings) return failure_of(settings);
  workload_->update(std::move(settings->network));
  if (Vault* vault = workload_->vault()) vault->set_sigv4(settings->credentials.sigv4);
  return {};
}

void Attachment::enqueue(const Violation& violation) {
  if (reports_.size() < max_queued_reports) {
    reports_ += control::encode(violation);
  } else {
    ++lost_;
  }
  reports_changed_.notify();
}

Task<> Attachment::send_reports() {
  for (bool heard = true; heard;) {
    while (reports_.empty() && !let_go_) co_await next(reports_changed_);
    if (reports_.empty()) break;
    std::string frames = std::exchange(reports_, {});
    if (lost_ > 0) frames += control::encode(control::Lost{std::exchange(lost_, 0)});
    heard = co_await send(std::move(frames));
  }
}

}  // namespace srt
