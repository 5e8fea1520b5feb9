#pragma once

#include <cstdint>

#include "base/units.hpp"
#include "proxy/io/limits.hpp"

namespace srt {

// Where a workload with a decider is served differently from one that has only its settings.
struct Dialect {
  enum class Markers : std::uint8_t { proxy_error, deny_reason };  // The header that says why a request was refused.

  Markers markers = Markers::proxy_error;
  std::size_t max_request_head = 16 * kib;
  bool strict_targets = false;  // No user info, `_` or empty port; no `#`, `*` or `//`; one form for each route.
  bool opaque_tunnels = true;   // SOCKS among them.
  bool upgrades = true;
  bool http2 = true;
  bool trace = true;
  bool insists_on_protocol = false;  // Fail a handshake whose ALPN lists none of ours.
  bool announces_keep_alive = false;
  bool repeats_requests = true;         // When a reused connection proves dead.
  bool shares_parent = true;            // Else only tunnels may use the parent, each with connections of its own.
  bool edits_plain_requests = false;    // Whether a decider may add fields to them.
  bool takes_launchers_secrets = true;  // A decider would not see what is sent.

  [[nodiscard]] std::size_t max_head_under(const Limits& limits) const {
    return limits.head_bytes.value_or(max_request_head);
  }

  // For one on the command line.
  [[nodiscard]] static constexpr Dialect for_decider() {
    return {.markers = Markers::deny_reason,
            .max_request_head = 2 * mib,
            .strict_targets = true,
            .opaque_tunnels = false,
            .upgrades = false,
            .http2 = false,
            .trace = false,
            .insists_on_protocol = true,
            .announces_keep_alive = true,
            .repeats_requests = false,
            .shares_parent = false,
            .takes_launchers_secrets = false};
  }

  [[nodiscard]] static Dialect for_decider(const DeciderSettings& settings) {
    Dialect dialect = for_decider();
    dialect.upgrades = settings.allow_upgrades;
    dialect.edits_plain_requests = settings.plaintext_header_set;
    dialect.http2 = dialect.repeats_requests = dialect.shares_parent = true;
    dialect.max_request_head = Dialect().max_request_head;
    return dialect;
  }
};

}  // namespace srt
