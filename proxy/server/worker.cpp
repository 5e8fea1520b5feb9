#include "proxy/server/worker.hpp"

namespace srt {
namespace {

template <class T>
Task<> in_background(Task<T> task, [[maybe_unused]] Quota::Slot place) {
  static_cast<void>(co_await std::move(task));
}

}  // namespace

void Worker::accept(const Entrance& entrance, Acceptor::Options options) {
  const auto take = [this, describe = entrance.describe](Accepted& connection) {
    std::optional<Arrival> arrival = Arrival::admit(connection, configuration_, recorder_);
    if (!arrival) return false;
    describe(*arrival);
    sessions_.serve(std::move(*arrival));
    return true;
  };
  options.speaks_http = entrance.kind == Entrance::Kind::proxy;
  acceptors_[entrance.kind].emplace_back(loop_, entrance.socket, recorder_.metrics(), take, std::move(options));
}

void Worker::stop_accepting(Entrance::Kind kind, Quota::Slot place) {
  stopping_.spawn(in_background(stop_all(acceptors_[kind]), std::move(place)));
}

Task<Result<>> Worker::attend(Launcher launcher) {
  Attachment attachment(loop_, ingress_, recorder_, setup_.embedder, std::move(launcher), configuration_);
  attachments_.push_back(attachment);
  co_return co_await attachment.run();
}

void Worker::attach(Launcher launcher, Quota::Slot place) {
  attending_.spawn(in_background(attend(std::move(launcher)), std::move(place)));
}

void Worker::follow(const std::shared_ptr<const Configuration>& configuration) {
  configuration_ = configuration;
  limits_ = configuration->limits();
  sessions_.follow(configuration);
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow(configuration); });
}

void Worker::follow(const Match& changed) {
  sessions_.follow(configuration_, changed);
  const MatchSettings& match = changed.settings;
  if (changed.needs_login() || !match.listeners.empty() || !match.sources.empty() || !match.client_names.empty())
    return;
  attachments_.for_each<Attachment>([&](Attachment& attachment) { attachment.follow(configuration_); });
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
