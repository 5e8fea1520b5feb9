#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

namespace srt::library {

// Gives each job a thread, up to a limit, and keeps one owner's jobs from taking them all. The threads keep the pool
// alive, since a job may block for ever.
class CallbackPool : public std::enable_shared_from_this<CallbackPool> {
 public:
  struct Job {
    std::uint64_t id;
    std::string owner;
    std::function<void()> run;  // Must not throw.
  };

  CallbackPool(std::size_t max_threads, std::size_t max_of_owner)
      : max_threads_(max_threads), max_of_owner_(max_of_owner) {}

  // False if the job will never run.
  [[nodiscard]] bool add(Job job);
  void cancel(std::uint64_t id);  // Unless it has started.
  // No job starts after this. It waits for those that have, apart from the caller.
  void close(std::chrono::milliseconds patience);

 private:
  [[nodiscard]] bool has_room_for(const Job& job) const;
  void work(Job job);

  const std::size_t max_threads_;
  const std::size_t max_of_owner_;
  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::set<std::thread::id> threads_;
  std::map<std::string, std::size_t> running_;  // By owner.
  std::list<Job> waiting_;
  bool closed_ = false;
};

}  // namespace srt::library
