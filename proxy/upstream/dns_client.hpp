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

// Asks name servers, through c-ares, for exactly the name given: no search domains, no hosts file and no cache.
class DnsClient {
 public:
  struct Answer {
    std::vector<IpAddress> addresses;
    Duration lifetime{};
    bool failed = false;  // As against an answer that there is no such address.
  };
  using Callback = std::move_only_function<void(Answer)>;

  // With no servers it asks this machine, as the C library does.
  [[nodiscard]] static Result<std::unique_ptr<DnsClient>> create(Loop& loop, std::vector<std::string> servers);
  ~DnsClient();  // Drops the callbacks of open questions.

  // `family` is AF_INET or AF_INET6. The callback may run before this returns.
  void ask(const std::string& name, int family, Callback callback);

  [[nodiscard]] const std::vector<std::string>& servers() const { return servers_; }
  [[nodiscard]] bool idle() const { return open_questions_ == 0; }

 private:
  DnsClient(Loop& loop, std::vector<std::string> servers);
  void watch(int socket, bool readable, bool writable);
  void process(int readable_socket, int writable_socket);
  void arm_timer();

  Loop& loop_;
  std::vector<std::string> servers_;
  std::size_t open_questions_ = 0;
  ares_channeldata* channel_ = nullptr;
  Handle<uv_timer_t> timer_;
  std::map<int, Handle<uv_poll_t>> sockets_;
};

}  // namespace srt
