#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/lru_cache.hpp"
#include "policy/network_policy.hpp"
#include "proxy/ingress/name_table.hpp"
#include "proxy/io/limits.hpp"
#include "proxy/protocol/dns_message.hpp"

namespace srt {

// What names mean in one sandbox. It asks nobody, so a query can carry nothing out.
class NameService {
 public:
  struct Answer {
    std::string reply;  // Empty if none is due.
    // One lookup takes several queries, so these are given for a name only once a second.
    std::optional<Refusal> refusal;
    std::string refused_name;
  };

  // Whether the answer to a question could yet admit that name.
  using Prospect = std::function<bool(const Host&, const Question&)>;

  // The name of the machine leads to the sandbox, since servers listen on its address.
  explicit NameService(std::string_view machine_name, Prospect prospect = nullptr)
      : machine_name_(Host::parse(machine_name)), prospect_(std::move(prospect)) {}

  [[nodiscard]] Answer answer(std::string_view message, const NetworkPolicy& policy, Duration now);

  // The host that a connection to `address` is meant for.
  [[nodiscard]] OrRefusal<std::string> host_at(const IpAddress& address);

 private:
  [[nodiscard]] OrRefusal<std::string> reply_to(const dns::Query& query, const NetworkPolicy& policy);
  [[nodiscard]] bool is_news(std::string_view refused_name, Duration now);

  std::optional<Host> machine_name_;
  Prospect prospect_;
  NameTable table_;
  LruCache<Duration> last_refused_{256};
};

}  // namespace srt
