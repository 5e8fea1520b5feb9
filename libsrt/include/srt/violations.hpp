#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common.hpp"

namespace srt {

namespace library {
class Journal;
class Subscriber;
}  // namespace library

// A record that something was refused. Of its texts only `line` is safe to show as it is.
struct SandboxViolation {
  std::string line;  // As in `deny network-outbound example.com:443 (user denied)`.
  std::string kind;  // network-outbound, http-request, socks-tunnel or file-write.
  std::string target;
  std::string reason;
  std::string rule;             // The entry of the settings that decided, if one did.
  std::string key;              // The first 100 characters of the command's id, or of the command if it has none.
  std::string encoded_command;  // The key in base64.
  std::string command;          // Its text.
  std::chrono::system_clock::time_point timestamp;
};

// Ends when it is destroyed, which waits for a call in progress unless that call is the destroyer.
class SRT_API Subscription {
 public:
  Subscription() noexcept;
  Subscription(Subscription&& other) noexcept;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

 private:
  friend library::Access;
  explicit Subscription(std::unique_ptr<library::Subscriber> subscriber);

  std::unique_ptr<library::Subscriber> subscriber_;
};

// A view of one manager's violations, which may outlive it. When a command has exited, all of its own are here.
// Every list has the oldest first.
class SRT_API SandboxViolationStore {
 public:
  using List = std::vector<SandboxViolation>;
  static constexpr std::size_t capacity = 100;

  SandboxViolationStore();  // One of no manager.
  SandboxViolationStore(const SandboxViolationStore&) = default;
  SandboxViolationStore& operator=(const SandboxViolationStore&) = default;

  [[nodiscard]] List latest(std::size_t count = capacity) const;
  // By its id, or by the command if it has none. Other commands' violations do not crowd these out.
  [[nodiscard]] List of_command(std::string_view id) const;
  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] std::uint64_t lost() const;  // Came too fast to be recorded.
  // One of your own. Its `line`, `key`, `command` and `timestamp` are kept.
  void add(const SandboxViolation& violation);
  void clear();  // The counts stay.

  // Calls `listener` with latest() at once, and then after each change from a thread of the subscription's own.
  [[nodiscard]] Subscription subscribe(std::function<void(const List&)> listener);

 private:
  friend library::Access;
  explicit SandboxViolationStore(std::shared_ptr<library::Journal> journal);

  std::shared_ptr<library::Journal> journal_;
};

}  // namespace srt
