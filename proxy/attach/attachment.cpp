#include "proxy/attach/attachment.hpp"

#include <sys/socket.h>

#include "proxy/attach/embedder_link.hpp"
#include "proxy/io/spare_threads.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_queued_reports = 4 * mib;
constexpr std::size_t max_queued_bytes = max_queued_reports + mib;  // A confirmation cannot be dropped.
constexpr Duration time_to_attach = 60s;                            // The launcher searches its files in between.
constexpr Duration time_for_last_frames = 2s;

}  // namespace

Attachment::Attachment(Loop& loop, Ingress& ingress, Recorder& recorder, EmbedderLink* embedder, Launcher launcher,
                       std::shared_ptr<const Configuration> configuration)
    : loop_(loop),
      ingress_(ingress),
      recorder_(recorder),
      embedder_(embedder),
      share_(std::move(launcher.share)),
      user_(launcher.user),
      configuration_(std::move(configuration)),
      channel_(loop, std::move(launcher.channel), user_ ? control::max_frame_to_shared_proxy : control::max_frame_size,
               [this](std::vector<Fd> descriptors) { return hold(std::move(descriptors)); }) {
  recorder_.metrics().add(Metrics::Gauge::attachments_open, 1);
}

Attachment::~Attachment() {
  drop_sandbox(Cause::shutdown);
  Fd channel = channel_.release();  // Descriptors may wait in it.
  ::shutdown(channel.get(), SHUT_RDWR);
  if (user_) close_elsewhere(std::pair(std::move(channel), std::move(passed_)), share_);
  recorder_.metrics().add(Metrics::Gauge::attachments_open, -1);
}

Task<Result<>> Attachment::run() {
  Result<> outcome = co_await race(loop_, serve(), until_cut_off());
  const auto command_id = sandbox_ ? std::optional(sandbox_->command_id()) : std::nullopt;
  drop_sandbox(outcome ? std::nullopt : std::optional(Cause::revoked));
  if (!outcome && user_) recorder_.refuse_launcher(user_, outcome.error());
  if (embedder_ != nullptr && command_id) co_await embedder_->announce_end(*command_id);
  report_losses();
  if (!outcome && user_) channel_.send(control::encode(outcome.error()));  // A private proxy says it on stderr.
  co_await race(loop_, channel_.drain(), sleep_for(loop_, time_for_last_frames));
  co_return outcome;
}

void Attachment::drop_sandbox(std::optional<Cause> why_cut) {
  if (ports_) ports_->close_all(why_cut);
  ports_.reset();
  if (sandbox_) ingress_.forget(*sandbox_);
  sandbox_.reset();
}

Task<Result<>> Attachment::until_cut_off() {
  while (!why_cut_off_) co_await next(cut_off_);
  co_return std::unexpected(*why_cut_off_);
}

Task<Result<>> Attachment::serve() {
  if (user_) {
    const auto workload = Sandbox::workload_of(user_, *configuration_);
    if (!workload) co_return std::unexpected(workload.error());
    const bool wants_writes = embedder_ != nullptr && embedder_->wants_writes();
    channel_.send(control::encode(control::Welcome{(*workload)->authority() != nullptr, wants_writes}));
  }
  const Duration patience = user_ ? time_to_attach : std::chrono::years(10);  // Its first connection may come late.
  auto too_late = after<Result<Message>>(loop_, patience, fail("the launcher did not attach in time"));
  Result<Message> message = co_await race(loop_, receive_attach(), std::move(too_late));
  if (!message) co_return failure_of(message);
  if (!*message) co_return Result<>();
  if (auto begun = begin(std::move(**message)); !begun) co_return begun;
  Result<> outcome = co_await take_news();
  questions_.end();
  if (outcome) outcome = co_await ports_->finish();
  co_return outcome;
}

auto Attachment::receive_attach() -> Task<Result<Message>> {
  Result<FrameChannel::Frame> frame = co_await channel_.receive();
  if (!frame) co_return failure_of(frame);
  if (!*frame) co_return Message();
  auto message = control::decode_attach(**frame);
  if (!message) co_return failure_of(message);
  co_return Message(std::move(*message));
}

Result<> Attachment::hold(std::vector<Fd> descriptors) {
  const std::size_t count = descriptors.size();
  std::ranges::move(descriptors, std::back_inserter(passed_));
  if (sandbox_ || passed_.size() > control::max_sockets) return fail("the launcher sent too many descriptors");
  if (share_ && !share_->hold_sockets(count, configuration_->limits().attached_sockets_per_user)) {
    return fail("this user's commands hold too many of the proxy's descriptors; raise its limit on open files");
  }
  return {};
}

Result<> Attachment::check(const control::Attach& message) const {
  const std::vector<control::SocketUse>& uses = message.sockets;
  if (passed_.size() != uses.size()) {
    return fail("the launcher named {} sockets and sent {}", uses.size(), passed_.size());
  }
  for (std::size_t at = 0; at < uses.size(); ++at) {
    if (auto fit = SandboxPorts::check(uses[at], passed_[at], /*trusted=*/!user_); !fit) return fit;
  }
  return {};
}

Result<> Attachment::begin(control::Attach message) {
  if (auto checked = check(message); !checked) return checked;
  const std::vector<control::SocketUse> uses = std::move(message.sockets);
  wants_violations_ = message.wants_violations;
  const Duration time_to_answer = std::chrono::milliseconds(message.ask_timeout_ms);
  if (user_ && time_to_answer > 0s) return fail("a shared proxy takes no approvals from a launcher");
  control::Ready ready;
  auto sandbox = Sandbox::create(std::move(message), user_, *configuration_, ready.warnings);
  if (!sandbox) return failure_of(sandbox);
  sandbox_ = std::move(*sandbox);
  sandbox_->on_violation([this](const Violation& violation) { report(violation); });
  if (time_to_answer > 0s)
    sandbox_->ask_launcher = [=, this](control::Ask question) {
      return ask_launcher(std::move(question), time_to_answer);
    };
  if (const certs::Authority* authority = sandbox_->workload()->authority()) {
    auto chain = authority->chain_as_pem();
    if (!chain) return failure_of(chain);
    ready.ca_certificate = std::move(*chain);
  }
  ports_.emplace(loop_, ingress_, recorder_, embedder_, *sandbox_, configuration_);
  for (std::size_t at = 0; at < uses.size(); ++at) ports_->open(uses[at], std::move(passed_[at]), share_);
  passed_.clear();
  channel_.send(control::encode(ready));
  return {};
}

Task<Result<>> Attachment::take_news() {
  while (true) {
    Result<FrameChannel::Frame> frame = co_await channel_.receive();
    if (!frame) co_return failure_of(frame);
    if (!*frame) co_return Result<>();
    auto news = control::decode_news(**frame);
    if (!news) co_return failure_of(news);
    if (auto taken = take(std::move(*news)); !taken) co_return taken;
  }
}

Result<> Attachment::take(control::News news) {
  if (auto* update = std::get_if<control::Update>(&news)) return apply(std::move(*update));
  if (auto* answer = std::get_if<control::Answer>(&news)) {
    questions_.take(std::move(*answer));
  } else if (embedder_ != nullptr) {
    embedder_->report(sandbox_->command_id(), std::get<Violation>(news));
  }
  return {};
}

Result<> Attachment::apply(control::Update update) {
  if (auto applied = sandbox_->update(std::move(update.settings)); !applied) return applied;
  if (update.cuts) ports_->follow(configuration_);
  if (!update.wants_done) return {};
  if (channel_.backlog() >= max_queued_bytes) return fail("the launcher does not read its confirmations");
  channel_.send(control::encode(control::Done()));
  return {};
}

Task<control::Answer> Attachment::ask_launcher(control::Ask question, Duration patience) {
  control::Answer answer;
  question.request.reset();  // The question is about the host alone.
  if (channel_.backlog() < max_queued_reports) answer = co_await questions_.ask(std::move(question), patience);
  if (answer.verdict == control::Answer::Verdict::failed)
    answer = {0, control::Answer::Verdict::no, "host is not on the allow list, and nobody approved it"};
  co_return answer;
}

void Attachment::report(const Violation& violation) {
  if (embedder_ != nullptr) embedder_->report(sandbox_->command_id(), violation);
  if (!wants_violations_) return;
  if (channel_.backlog() >= max_queued_reports) {
    ++lost_;
    return;
  }
  report_losses();
  channel_.send(control::encode(violation));
}

void Attachment::report_losses() {
  if (lost_ > 0) channel_.send(control::encode(control::Lost{std::exchange(lost_, 0)}));
}

void Attachment::follow(std::shared_ptr<const Configuration> configuration) {
  configuration_ = std::move(configuration);
  if (!ports_) return;
  cut_off_unless(sandbox_->follow(*configuration_));
  ports_->follow(configuration_);
}

void Attachment::follow_update(const Sigv4Settings& sigv4) {
  if (sandbox_) cut_off_unless(sandbox_->follow_update(sigv4));
}

void Attachment::cut_off_unless(Result<> outcome) {
  if (outcome) return;
  why_cut_off_ = std::move(outcome.error());
  cut_off_.notify_first();
}

}  // namespace srt
