#include "libsrt/callback_pool.hpp"

#include <algorithm>

namespace srt::library {

bool CallbackPool::add(Job job) {
  const std::lock_guard lock(mutex_);
  if (closed_) return false;
  if (threads_.size() == max_threads_ || !has_room_for(job)) {
    waiting_.push_back(std::move(job));
    return true;
  }
  const std::string owner = job.owner;
  try {
    std::thread thread(&CallbackPool::work, shared_from_this(), std::move(job));
    threads_.insert(thread.get_id());
    thread.detach();
  } catch (const std::system_error&) {
    return false;
  }
  ++running_[owner];
  return true;
}

void CallbackPool::cancel(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  waiting_.remove_if([&](const Job& job) { return job.id == id; });
}

void CallbackPool::close(std::chrono::milliseconds patience) {
  std::list<Job> abandoned;  // Outlives the lock.
  std::unique_lock lock(mutex_);
  closed_ = true;
  abandoned.swap(waiting_);
  thread_ended_.wait_for(lock, patience,
                         [this] { return threads_.size() == threads_.count(std::this_thread::get_id()); });
}

bool CallbackPool::has_room_for(const Job& job) const {
  const auto found = running_.find(job.owner);
  return found == running_.end() || found->second < max_of_owner_;
}

void CallbackPool::work(Job job) {
  while (true) {
    job.run();
    job.run = nullptr;  // What it holds may do anything as it goes, so not under the lock.
    const std::lock_guard lock(mutex_);
    if (--running_[job.owner] == 0) running_.erase(job.owner);
    const auto next = std::ranges::find_if(waiting_, [this](const Job& each) { return has_room_for(each); });
    if (next == waiting_.end()) {
      threads_.erase(std::this_thread::get_id());
      thread_ended_.notify_all();
      return;
    }
    job = std::move(*next);
    waiting_.erase(next);
    ++running_[job.owner];
  }
}

}  // namespace srt::library
