#include "proxy/server/worker.hpp"

#include "proxy/io/timer.hpp"

namespace srt {

Task<Result<>> Worker::attend(Visitor visitor, std::shared_ptr<const Directory> directory) {
  Attachment attachment(services_, std::move(visitor), std::move(directory));
  attachments_.push_back(attachment);
  co_return co_await attachment.run();
}

void Worker::attach(Visitor visitor, std::shared_ptr<const Directory> directory) {
  sessions_.jobs().spawn(attend_and_record(std::move(visitor), std::move(directory)));
}

Task<> Worker::attend_and_record(Visitor visitor, std::shared_ptr<const Directory> directory) {
  const std::uint32_t user = *visitor.user;
  const Result<> outcome = co_await attend(std::move(visitor), std::move(directory));
  if (!outcome) record_refused_launcher(services_, user, outcome.error());
}

void Worker::follow(const std::shared_ptr<const Directory>& directory) {
  services_.limits = directory->limits();
  services_.origins.close_all();
  sessions_.follow(directory);
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow(directory); });
}

void Worker::follow_update(const Sigv4Settings& sigv4) {
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow_update(sigv4); });
}

Task<> Worker::wind_down() {
  services_.draining = true;
  services_.drain_begun.notify();
  JobSet& jobs = sessions_.jobs();
  Timer deadline(services_.loop, services_.limits.drain);
  while (!jobs.empty() && !deadline.expired()) co_await any_of(jobs.one_finished(), deadline);
  jobs.cancel_all();
}

}  // namespace srt
