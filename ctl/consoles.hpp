#pragma once

#include <list>
#include <set>

#include "base/fd.hpp"
#include "base/frame.hpp"
#include "control/console_messages.hpp"
#include "ctl/commands.hpp"

namespace srt::ctl {

inline constexpr Flag sandbox_flag{"sandbox", "ID", "only this one, as srt-ctl sandboxes lists it"};

// Our connection to the launcher of one sandbox.
class Console {
 public:
  // Fails unless the caller's own launcher listens at that abstract name, and introduces itself in time.
  [[nodiscard]] static Result<Console> reach(const std::string& name);

  [[nodiscard]] const control::SandboxFacts& facts() const { return facts_; }
  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] bool has_ended() const { return !socket_; }

  // What has come so far. It does not wait.
  [[nodiscard]] std::vector<control::FromConsole> take_news();
  void answer(std::uint64_t question, control::Answer::Verdict verdict);
  [[nodiscard]] Result<> change(const control::HostChange& change);

 private:
  explicit Console(Fd socket) : socket_(std::move(socket)) {}

  void receive();
  template <class Message>
  [[nodiscard]] Result<Message> await();

  Fd socket_;
  FrameReader frames_{control::max_frame_size};
  std::vector<control::FromConsole> news_;
  int unanswered_ = 0;  // Changes, those that we gave up waiting for included.
  control::SandboxFacts facts_;
};

// The caller's running sandboxes, or the one that --sandbox names.
class Consoles {
 public:
  [[nodiscard]] static Result<Consoles> find(const CommandLine& line);

  [[nodiscard]] std::list<Console>& all() { return consoles_; }
  [[nodiscard]] Result<Console*> only_one();

  // Waits a moment for news, and takes in the sandboxes that have started. Drops those that had ended before the call.
  // False once the one that was named has ended.
  [[nodiscard]] bool wait();

 private:
  void look_for_more();

  std::string prefix_;
  bool is_for_one_ = false;
  std::set<std::string> known_;
  std::list<Console> consoles_;
};

}  // namespace srt::ctl
