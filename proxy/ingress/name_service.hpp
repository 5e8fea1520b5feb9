#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/lru_cache.hpp"
#include "policy/network_policy.hpp"
#include "proxy/protocol/dns_message.hpp"
#include "proxy/tenancy/workload.hpp"

namespace srt {

// Answers the lookups of a sandbox, or of the machines behind a gateway. It asks nobody, so a query can carry nothing
// out.
class NameService {
 public:
  struct Answer {
    std::string reply;  // Empty if none is due.
    // One lookup takes several queries, so these are given for a name only once a second.
    std::optional<Refusal> refusal;
    std::string refused_name;
  };

  struct Asker {
    const Workload& workload;
    NameTable& names;
    bool takes_ipv6 = false;
  };

  // Whether the answer to a question could yet admit that name.
  using Prospect = std::function<bool(const Host&, const Question&)>;

  // The name of the machine leads to the sandbox, since servers listen on its address.
  explicit NameService(std::string_view machine_name, Prospect prospect = nullptr)
      : machine_name_(Host::parse(machine_name)), prospect_(std::move(prospect)) {}

  [[nodiscard]] Answer answer(std::string_view message, const Asker& asker, WallTime now);

 private:
  [[nodiscard]] OrRefusal<std::string> reply_to(const dns::Query& query, const Asker& asker, WallTime now);
  [[nodiscard]] bool is_news(const Asker& asker, std::string_view refused_name, WallTime now);
  [[nodiscard]] OrRefusal<> judge(const Host& host, const Workload& workload) const;

  std::optional<Host> machine_name_;
  Prospect prospect_;
  LruCache<WallTime> last_refused_{1024};
};

// The host that a connection to `address` is meant for, going by the address alone. `names` may be null.
[[nodiscard]] OrRefusal<std::string> host_at(const IpAddress& address, NameTable* names, const NetworkPolicy& policy);

}  // namespace srt
