#include "proxy/server/worker.hpp"

namespace srt {
namespace {

Task<> in_background(Task<Result<>> attending) { std::ignore = co_await std::move(attending); }

}  // namespace

Task<Result<>> Worker::attend(Launcher launcher, std::shared_ptr<const Configuration> configuration) {
  Attachment attachment(loop_, ingress_, recorder_, setup_.embedder, dialect_, std::move(launcher),
                        std::move(configuration));
  attachments_.push_back(attachment);
  co_return co_await attachment.run();
}

void Worker::attach(Launcher launcher, std::shared_ptr<const Configuration> configuration) {
  attending_.spawn(in_background(attend(std::move(launcher), std::move(configuration))));
}

void Worker::follow(const std::shared_ptr<const Configuration>& configuration) {
  limits_ = configuration->limits();
  pool_.close_all();
  sessions_.follow(configuration);
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow(configuration); });
}

void Worker::follow_update(const Sigv4Settings& sigv4) {
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow_update(sigv4); });
}

Task<> Worker::wind_down() {
  drain_.has_begun = true;
  drain_.begun.notify();
  for (Timer deadline(loop_, limits_.drain); !(sessions_.empty() && attending_.empty()) && !deadline.expired();) {
    co_await any_of(sessions_.changed(), attending_.one_finished(), deadline);
  }
  sessions_.close_all(Cause::shutdown);
  attending_.cancel_all();
}

}  // namespace srt
