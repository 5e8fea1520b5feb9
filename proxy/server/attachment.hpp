#pragma once

#include <memory>
#include <vector>

#include "base/frame.hpp"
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
  Task<> end();

 private:
  // Valid until the next call.
  Task<Result<std::string_view>> receive();

  Loop& loop_;
  Descriptor channel_;
  FrameReader frames_;
  std::vector<Fd> passed_;
};

}  // namespace srt
