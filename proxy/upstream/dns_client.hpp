#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "policy/ip_address.hpp"
#include "proxy/io/handle.hpp"
#include "proxy/io/loop.hpp"

struct ares_channeldata;

namespace srt {

// Asks the servers of resolv.conf, through c-ares, for exactly the name given: no search domains and no hosts file.
class DnsClient {
 public:
  struct Answer {
    std::vector<IpAddress> addresses;
    Duration lifetime{};
    bool failed = false;  // As against an answer that there is no such address.
  };
  using Callback = std::move_only_function<void(Answer)>;

  [[nodiscard]] static Result<std::unique_ptr<DnsClient>> create(Loop& loop);
  ~DnsClient();  // Drops the callbacks of open questions.

  // `family` is AF_INET or AF_INET6. The callback may run before this returns.
  void ask(const std::string& name, int family, Callback callback);
  // Fails the open questions.
  void cancel();

 private:
  explicit DnsClient(Loop& loop);
  void watch(int socket, bool readable, bool writable);
  void process(int readable_socket, int writable_socket);
  void arm_timer();

  Loop& loop_;
  ares_channeldata* channel_ = nullptr;
  Handle<uv_timer_t> timer_;
  std::map<int, Handle<uv_poll_t>> sockets_;
};

}  // namespace srt
