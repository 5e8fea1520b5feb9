#pragma once

#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "control/embedder_messages.hpp"
#include "libsrt/open_replies.hpp"
#include "libsrt/subprocess.hpp"

namespace srt::library {

// A running srt-proxy and the channel to it, for any thread to use.
class ProxyChannel {
 public:
  // Called by the thread that reads the channel. Every command's exit waits for that thread, so these must not wait.
  class Observer {
   public:
    virtual void asked(control::Ask question) = 0;
    virtual void withdrawn(std::uint64_t id) = 0;
    virtual void violated(control::Attributed report) = 0;
    virtual void lost(std::uint64_t count) = 0;
    virtual void died(const std::string& why) = 0;

   protected:
    ~Observer() = default;
  };

  ProxyChannel(std::unique_ptr<Subprocess> process, Fd channel, Observer& observer);
  ~ProxyChannel() { stop(); }

  // Waits for the proxy's `done`. The inner failure is its refusal; after the outer one it is dead.
  [[nodiscard]] Result<Result<>> request(const std::string& frame);
  [[nodiscard]] Result<> health() const;

  void answer(const control::Answer& answer);  // Unless the question is closed.
  [[nodiscard]] std::optional<control::Response> answer_and_await_response(const control::Answer& answer);
  [[nodiscard]] std::optional<std::string> read_body(std::uint64_t id);
  [[nodiscard]] OpenReplies& replies() { return replies_; }

  // When this returns the proxy is gone, and the observer hears no more.
  void stop();

 private:
  void send(const std::string& frame);
  void give_up(std::string why);

  void read_until_closed();
  [[nodiscard]] Result<> read_messages();
  void take(control::ToHost message);
  [[nodiscard]] std::string last_words();

  std::unique_ptr<Subprocess> process_;  // The reader's.
  const Fd channel_;
  Observer& observer_;
  OpenReplies replies_;

  std::recursive_mutex sending_;
  mutable std::mutex mutex_;
  std::deque<std::promise<std::optional<control::Done>>> requests_;
  std::optional<std::string> why_given_up_;
  std::optional<Error> death_;
  bool stopping_ = false;

  std::once_flag stopped_;
  std::thread reader_;
};

}  // namespace srt::library
