#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "libsrt/history.hpp"

namespace srt::library {

// The states of the list that one subscriber has yet to see.
class Mailbox {
 public:
  static constexpr std::size_t capacity = 1024;  // Beyond it, a state replaces the one before.

  void post(Records state);
  [[nodiscard]] std::optional<Records> await();  // Nothing once it is closed.
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Records> states_;
  bool closed_ = false;
};

// A history that any thread may use. It runs nobody else's code, so adding to it never waits for long.
class Journal {
 public:
  void add(Record record);
  void count_lost(std::uint64_t count);
  void clear();

  [[nodiscard]] Records latest(std::size_t count) const;
  [[nodiscard]] Records of_command(std::string_view id) const;
  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] std::uint64_t lost() const;

  // Returns the present state, and posts every later one for as long as the mailbox exists.
  [[nodiscard]] Records follow(std::weak_ptr<Mailbox> mailbox);

 private:
  void announce_change();

  mutable std::mutex mutex_;
  History history_;
  std::uint64_t total_ = 0;
  std::uint64_t lost_ = 0;
  std::vector<std::weak_ptr<Mailbox>> mailboxes_;
};

}  // namespace srt::library
