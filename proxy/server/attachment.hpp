#pragma once

#include <memory>
#include <vector>

#include "base/frame.hpp"
#include "policy/control.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/io/descriptor.hpp"

namespace srt {

// The proxy's end of a launcher's control channel. The sandbox's clients must be served on the same loop.
class Attachment {
 public:
  struct Sandbox {
    std::shared_ptr<Workload> workload;
    std::vector<std::pair<control::SocketUse, Fd>> sockets;
  };

  Attachment(Loop& loop, Fd channel);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment();

  Task<Result<Sandbox>> receive_sandbox();
  // Call it once the sandbox is being served: it tells the launcher so, and then takes updates and reports violations
  // until the launcher lets go and `last_work` is done. Fails for an update that cannot be applied, since the old
  // policy may allow too much.
  Task<Result<>> serve(Task<> last_work);

 private:
  using Frame = std::optional<std::string_view>;  // Valid until the next is received; nothing at the end.

  Task<Result<Frame>> receive();
  Task<bool> send(std::string frames);
  Task<Result<>> take_updates();
  Result<> apply(json::Value document);
  void enqueue(const Violation& violation);
  Task<> send_reports();

  Loop& loop_;
  Descriptor channel_;
  FrameReader frames_;
  std::vector<Fd> passed_;
  control::Ready ready_;
  std::shared_ptr<Workload> workload_;
  std::string reports_;  // Frames that wait to be sent.
  std::uint64_t lost_ = 0;
  bool let_go_ = false;
  Event reports_changed_;
};

}  // namespace srt
