#include "libsrt/node/addon/inbox.hpp"

#include <mutex>

namespace srt::node {
namespace {

void run_job(Napi::Env env, Napi::Function receiver, std::nullptr_t* /*context*/, Inbox::Job* job) {
  const std::unique_ptr<Inbox::Job> owned(job);
  try {
    if (env != nullptr) (*job)(env, receiver);
  } catch (const Napi::Error&) {  // NOLINT(bugprone-empty-catch): the environment is ending, as receivers never throw.
  }
}

using Queue = Napi::TypedThreadSafeFunction<std::nullptr_t, Inbox::Job, run_job>;

}  // namespace

// Node.js frees the queue when its environment ends, whoever still holds it.
struct Inbox::Link {
  std::mutex mutex;
  std::optional<Queue> queue;
};

std::shared_ptr<Inbox> Inbox::open(const Napi::Function& receiver) {
  auto inbox = std::make_shared<Inbox>();
  const auto link = inbox->link_ = std::make_shared<Link>();
  const auto forget = [link](Napi::Env, void* /*data*/, std::nullptr_t* /*context*/) {
    const std::lock_guard lock(link->mutex);
    link->queue.reset();
  };
  link->queue = Queue::New(receiver.Env(), receiver, "srt-sandbox", 0, 1, nullptr, forget, static_cast<void*>(nullptr));
  link->queue->Unref(receiver.Env());
  return inbox;
}

Inbox::~Inbox() {
  const std::lock_guard lock(link_->mutex);
  if (link_->queue) link_->queue->Release();
}

void Inbox::post(Job job) {
  auto owned = std::make_unique<Job>(std::move(job));
  const std::lock_guard lock(link_->mutex);
  if (link_->queue && link_->queue->NonBlockingCall(owned.get()) == napi_ok) {
    std::ignore = owned.release();
  } else {
    link_->queue.reset();  // A refused call counts as a release.
  }
}

}  // namespace srt::node
