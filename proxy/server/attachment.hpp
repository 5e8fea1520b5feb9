#pragma once

#include <memory>
#include <vector>

#include "base/frame.hpp"
#include "policy/control.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/io/descriptor.hpp"
#include "proxy/server/listener.hpp"

namespace srt {

// The proxy's end of a launcher's control channel.
class Attachment {
 public:
  struct Sandbox {
    std::shared_ptr<Workload> workload;
    std::vector<Listener> listeners;  // In the sandbox's network namespace.
  };

  Attachment(Loop& loop, Fd channel);

  Task<Result<Sandbox>> receive_sandbox();
  // Call it once the sandbox is being served: it tells the launcher so, and then waits for it to let go.
  Task<> end();

 private:
  // Valid until the next call.
  Task<Result<std::string_view>> receive();
  Task<bool> send(std::string frame);

  Loop& loop_;
  Descriptor channel_;
  FrameReader frames_;
  std::vector<Fd> passed_;
  control::Ready ready_;
};

}  // namespace srt
