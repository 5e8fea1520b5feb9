#pragma once

#include <memory>
#include <vector>

#include "proxy/attach/launchers.hpp"
#include "proxy/attach/sandbox_ports.hpp"
#include "proxy/io/frame_channel.hpp"

namespace srt {

// The proxy's end of a launcher's channel, and the owner of all that its command has here.
class Attachment : public ListNode {
 public:
  // `embedder` may be null.
  Attachment(Loop& loop, Ingress& ingress, Recorder& recorder, EmbedderLink* embedder, Launcher launcher,
             std::shared_ptr<const Configuration> configuration);
  ~Attachment();

  // Serves until the launcher lets go. Fails, among other things, for an update that cannot be applied, since the old
  // policy may allow too much.
  Task<Result<>> run();

  void follow(std::shared_ptr<const Configuration> configuration);
  void follow_update(const Sigv4Settings& sigv4);

 private:
  using Message = std::optional<control::Attach>;  // Empty if the launcher left without a word.

  Task<Result<>> serve();
  Task<Result<>> until_cut_off();
  Task<Result<Message>> receive_attach();

  [[nodiscard]] Result<> hold(std::vector<Fd> descriptors);
  [[nodiscard]] Result<> check(const control::Attach& message) const;
  [[nodiscard]] Result<> begin(control::Attach message);
  Task<Result<>> take_news();
  [[nodiscard]] Result<> take(control::News news);
  [[nodiscard]] Result<> apply(control::Update update);
  Task<control::Answer> ask_launcher(control::Ask question, Duration patience);
  void report(const Violation& violation);
  void report_losses();
  void cut_off_unless(Result<> outcome);
  void drop_sandbox(std::optional<Cause> why_cut);

  Loop& loop_;
  Ingress& ingress_;
  Recorder& recorder_;
  EmbedderLink* embedder_;
  std::shared_ptr<LauncherShare> share_;
  std::optional<std::uint32_t> user_;
  std::shared_ptr<const Configuration> configuration_;
  FrameChannel channel_;
  OpenQuestions questions_{loop_, channel_};
  std::vector<Fd> passed_;
  bool wants_violations_ = false;
  std::uint64_t lost_ = 0;
  std::optional<Error> why_cut_off_;
  Event cut_off_;
  std::unique_ptr<Sandbox> sandbox_;
  std::optional<SandboxPorts> ports_;
};

}  // namespace srt
