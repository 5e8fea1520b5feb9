#pragma once

#include <functional>
#include <unordered_map>

#include "control/embedder_messages.hpp"
#include "policy/host_set.hpp"
#include "policy/settings/settings.hpp"
#include "proxy/attach/open_questions.hpp"
#include "proxy/gate/gate.hpp"
#include "proxy/io/frame_channel.hpp"

namespace srt {

// The proxy's end of the channel to the program that embeds it. It belongs to the only worker's loop.
class EmbedderLink final : public Embedder {
 public:
  using Updater = std::function<void(Settings)>;

  EmbedderLink(Loop& loop, Fd channel) : loop_(loop), channel_(loop, std::move(channel), control::max_frame_size) {}

  // The embedder's first message, which confirm() then answers.
  Task<Result<Settings>> receive_settings();
  Task<> confirm(Result<> outcome);
  // Takes the embedder's later messages, and says why there will be no more.
  Task<std::string> serve(Updater update);

  [[nodiscard]] bool wants_writes() const { return wants_writes_; }
  [[nodiscard]] bool answers(Question::Kind kind) const override { return std::ranges::count(answers_, kind) > 0; }

  [[nodiscard]] bool lists(const std::string& command_id, const Destination& destination) const override;
  [[nodiscard]] bool lists_name(const std::string& command_id, const Host& host) const;  // On some port.

  Task<control::Answer> ask(control::Ask question, Duration patience, BodySource* body) override;
  void tell(const control::Response& response) override { channel_.send(control::encode(response)); }
  void report(const std::string& command_id, const Violation& violation);
  // Finishes when the embedder has had all that was reported, or should have.
  Task<> announce_end(std::string command_id);

 private:
  struct Extras {
    HostSet destinations;
    HostSet names;
  };

  [[nodiscard]] Result<> take(control::FromHost message, const Updater& update);
  [[nodiscard]] Result<> set_lists(const control::Lists& lists);
  void report_losses();

  Loop& loop_;
  FrameChannel channel_;
  OpenQuestions questions_{loop_, channel_};
  std::vector<Question::Kind> answers_;
  std::unordered_map<std::string, Extras> extras_;  // By command id.
  std::uint64_t lost_ = 0;
  bool wants_writes_ = false;
  std::string directory_;
};

}  // namespace srt
