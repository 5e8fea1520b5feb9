#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "control/questions.hpp"

namespace srt::library {

// The questions that the proxy has asked and not yet finished with, and the threads that wait to hear more of them.
class OpenReplies {
 public:
  // What the proxy says.
  void open(std::uint64_t id);
  void deliver(control::Piece piece);
  void deliver(control::Response response);
  void withdraw(std::uint64_t id);
  void withdraw_all();

  [[nodiscard]] bool is_open(std::uint64_t id) const;
  [[nodiscard]] bool close(std::uint64_t id);  // False if it was not open.
  [[nodiscard]] bool await_close(std::uint64_t id, std::chrono::milliseconds patience);
  [[nodiscard]] std::optional<std::string> await_piece(std::uint64_t id);
  [[nodiscard]] std::optional<control::Response> close_and_await_response(std::uint64_t id,
                                                                          const std::function<void()>& send);

 private:
  struct Entry {
    enum class State : std::uint8_t { open, awaiting_response, over };

    State state = State::open;
    std::deque<std::string> pieces;
    std::optional<control::Response> response;
    std::condition_variable changed;
  };

  // These need the lock.
  [[nodiscard]] std::shared_ptr<Entry> find_open(std::uint64_t id) const;
  void end(std::uint64_t id);

  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Entry>> entries_;
};

}  // namespace srt::library
