#pragma once

#include <memory>

#include "policy/address_check.hpp"
#include "policy/decision.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/upstream/resolver.hpp"

namespace srt {

using Opened = OrRefusal<std::unique_ptr<Stream>>;

// Resolves once, vets every address, and connects to the first survivor that answers (RFC 8305).
class Dialer {
 public:
  Dialer(Loop& loop, const Limits& limits, UpstreamMeter& meter, Resolver& resolver, Machine& machine)
      : loop_(loop), limits_(limits), meter_(meter), resolver_(resolver), machine_(machine) {}

  // All that it refers to must outlive the task. A destination that the operator chose needs only the first three.
  struct Order {
    const Destination& destination;
    const AddressCheck& check;
    DialTimes& times;
    std::uint64_t account = 0;  // To which the lookup is charged.
    const HostLists* deciders_lists = nullptr;
    const Host* full_name = nullptr;  // To look up in place of the destination's.
  };

  Task<Opened> dial(Order order);
  [[nodiscard]] bool hosts_file_has(const Host& name) const { return resolver_.hosts_file_has(name); }
  [[nodiscard]] Opened dial_unix(const std::string& path);

 private:
  Loop& loop_;
  const Limits& limits_;
  UpstreamMeter& meter_;
  Resolver& resolver_;
  Machine& machine_;
};

}  // namespace srt
