#pragma once

#include <memory>

#include "policy/address_guard.hpp"
#include "policy/decision.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/upstream/machine.hpp"
#include "proxy/upstream/resolver.hpp"

namespace srt {

// Resolves once, vets every address, and connects to the first survivor that answers (RFC 8305).
class Dialer {
 public:
  using Dialled = OrRefusal<std::unique_ptr<Stream>>;

  Dialer(Loop& loop, const Limits& limits, Metrics& metrics, Machine& machine)
      : loop_(loop), limits_(limits), metrics_(metrics), resolver_(loop, metrics), machine_(machine) {}

  // The lookup is charged to `workload`. Destinations that the operator chose need none.
  Task<Dialled> dial(const Destination& destination, const AddressGuard& guard, std::string_view workload = {});
  [[nodiscard]] Dialled dial_unix(const std::string& path);

 private:
  Loop& loop_;
  const Limits& limits_;
  Metrics& metrics_;
  Resolver resolver_;
  Machine& machine_;
};

}  // namespace srt
