#include "proxy/upstream/dns_client.hpp"

#include <ares.h>

#include <algorithm>
#include <climits>

#include "proxy/io/socket_address.hpp"

// The replacements for the calls below are newer than Debian 12.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace srt {
namespace {

constexpr std::size_t max_addresses = 64;  // Of each family.
constexpr int first_timeout_ms = 2000;     // Doubled for the second try.
constexpr int tries = 2;

DnsClient::Answer answer_of(const ares_addrinfo& found) {
  DnsClient::Answer answer;
  int seconds = INT_MAX;
  for (const auto* alias = found.cnames; alias != nullptr; alias = alias->next) seconds = std::min(seconds, alias->ttl);
  for (const auto* node = found.nodes; node != nullptr; node = node->ai_next) {
    const auto endpoint = endpoint_of(node->ai_addr);
    if (endpoint && answer.addresses.size() < max_addresses) answer.addresses.push_back(endpoint->address);
    seconds = std::min(seconds, node->ai_ttl);
  }
  answer.lifetime = std::chrono::seconds(std::max(seconds, 0));
  return answer;
}

void on_answer(void* argument, int status, int /*timeouts*/, ares_addrinfo* result) {
  const std::unique_ptr<DnsClient::Callback> callback(static_cast<DnsClient::Callback*>(argument));
  const std::unique_ptr<ares_addrinfo, void (*)(ares_addrinfo*)> found(result, ares_freeaddrinfo);
  if (status == ARES_EDESTRUCTION) return;
  const bool failed = status != ARES_ENODATA && status != ARES_ENOTFOUND;
  unless_out_of_memory(
      [&] { (*callback)(status == ARES_SUCCESS ? answer_of(*found) : DnsClient::Answer{.failed = failed}); });
}

std::string list_for_ares(const std::vector<std::string>& servers) {
  constexpr bool knows_interfaces = ARES_VERSION >= 0x011800;
  std::string list;
  for (const std::string& server : servers) {
    if (knows_interfaces || !server.contains('%')) list.append(list.empty() ? "" : ",").append(server);
  }
  return list.empty() ? "127.0.0.1" : list;
}

}  // namespace

DnsClient::DnsClient(Loop& loop, std::vector<std::string> servers)
    : loop_(loop), servers_(std::move(servers)), timer_(make_handle(uv_timer_init, loop.uv(), this)) {}

Result<std::unique_ptr<DnsClient>> DnsClient::create(Loop& loop, std::vector<std::string> servers) {
  std::unique_ptr<DnsClient> client(new DnsClient(loop, std::move(servers)));
  std::string only_dns = "b";
  std::string no_file = "/dev/null";  // It would read resolv.conf on our loop.
  ares_options options{};
  options.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES;
  options.timeout = first_timeout_ms;
  options.tries = tries;
  options.ndomains = 0;  // ares_getaddrinfo() ignores NOSEARCH.
  options.lookups = only_dns.data();
  options.resolvconf_path = no_file.data();
  options.sock_state_cb_data = client.get();
  options.sock_state_cb = [](void* self, ares_socket_t socket, int readable, int writable) {
    static_cast<DnsClient*>(self)->watch(socket, readable != 0, writable != 0);
  };
  int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_DOMAINS | ARES_OPT_LOOKUPS |
              ARES_OPT_SOCK_STATE_CB | ARES_OPT_RESOLVCONF;
#if ARES_VERSION >= 0x011f00
  options.qcache_max_ttl = 0;  // Its cache would keep answers and failures for longer than ours may.
  given |= ARES_OPT_QUERY_CACHE;
#endif
  int status = ares_init_options(&client->channel_, &options, given);

  if (status == ARES_SUCCESS) status = ares_set_servers_csv(client->channel_, list_for_ares(client->servers_).c_str());
  if (status != ARES_SUCCESS) return fail("cannot set up DNS: {}", ares_strerror(status));
  return client;
}

DnsClient::~DnsClient() {
  if (channel_ != nullptr) ares_destroy(channel_);
}

void DnsClient::ask(const std::string& name, int family, Callback callback) {
  // Sorting would connect a socket to each address before the address check has seen it.
  const ares_addrinfo_hints hints{.ai_flags = ARES_AI_NOSORT, .ai_family = family};
  ++open_questions_;
  auto counted = [this, callback = std::move(callback)](Answer answer) mutable {
    callback(std::move(answer));
    --open_questions_;
  };
  ares_getaddrinfo(channel_, name.c_str(), nullptr, &hints, on_answer, new Callback(std::move(counted)));
  arm_timer();
}

void DnsClient::watch(int socket, bool readable, bool writable) {
  auto& handle = sockets_[socket];
  if (!handle) handle = make_handle(uv_poll_init, loop_.uv(), this, socket);
  if (!handle || (!readable && !writable)) {
    sockets_.erase(socket);
    return;
  }
  const auto on_ready = [](uv_poll_t* ready, int status, int events) {
    int fd = ARES_SOCKET_BAD;
    uv_fileno(reinterpret_cast<uv_handle_t*>(ready), &fd);
    const auto fd_if = [&](int event) { return status < 0 || (events & event) != 0 ? fd : ARES_SOCKET_BAD; };
    owner_of<DnsClient>(ready).process(fd_if(UV_READABLE), fd_if(UV_WRITABLE));
  };
  uv_poll_start(handle.get(), (readable ? UV_READABLE : 0) | (writable ? UV_WRITABLE : 0), on_ready);
}

void DnsClient::process(int readable_socket, int writable_socket) {
  ares_process_fd(channel_, readable_socket, writable_socket);
  arm_timer();
}

void DnsClient::arm_timer() {
  timeval wait{};
  if (ares_timeout(channel_, nullptr, &wait) == nullptr) return;
  const auto on_time = [](uv_timer_t* timer) { owner_of<DnsClient>(timer).process(ARES_SOCKET_BAD, ARES_SOCKET_BAD); };
  uv_timer_start(timer_.get(), on_time, wait.tv_sec * 1000 + wait.tv_usec / 1000 + 1, 0);
}

}  // namespace srt
