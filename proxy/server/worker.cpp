#include "proxy/server/worker.hpp"

namespace srt {
namespace {

Task<> in_background(Task<Result<>> attending, [[maybe_unused]] Quota::Slot place) {
  std::ignore = co_await std::move(attending);
}

}  // namespace

Task<Result<>> Worker::attend(Launcher launcher, std::shared_ptr<const Configuration> configuration) {
  Attachment attachment(loop_, ingress_, recorder_, setup_.embedder, std::move(launcher), std::move(configuration));
  attachments_.push_back(attachment);
  co_return co_await attachment.run();
}

void Worker::attach(Launcher launcher, std::shared_ptr<const Configuration> configuration, Quota::Slot place) {
  attending_.spawn(in_background(attend(std::move(launcher), std::move(configuration)), std::move(place)));
}

void Worker::follow(const std::shared_ptr<const Configuration>& configuration) {
  limits_ = configuration->limits();
  sessions_.follow(configuration);
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow(configuration); });
}

void Worker::follow(const std::shared_ptr<const Configuration>& configuration, const Match& changed) {
  sessions_.follow(configuration, changed);
  const MatchSettings& match = changed.settings;
  if (changed.needs_login() || !match.listeners.empty() || !match.sources.empty() || !match.client_names.empty())
    return;
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow(configuration); });
}

void Worker::follow_update(const Sigv4Settings& sigv4) {
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow_update(sigv4); });
}

void Worker::begin_drain(bool is_in_a_hurry) {
  drain_.has_begun = true;
  drain_.is_in_a_hurry = is_in_a_hurry;
  drain_.begun.notify();
}

void Worker::cut_all(Cause cause) {
  sessions_.close_all(cause);
  attending_.cancel_all();
}

}  // namespace srt
