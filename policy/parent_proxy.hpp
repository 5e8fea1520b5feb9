#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "policy/host.hpp"
#include "policy/host_set.hpp"
#include "policy/settings/network.hpp"

namespace srt {

struct ParentProxy {
  // An http:// or https:// URL. The error quotes none of it, since it may hold a password.
  [[nodiscard]] static Result<ParentProxy> parse(std::string_view url);
  // The same, with no user, path, query or fragment.
  [[nodiscard]] static Result<ParentProxy> parse_bare(std::string_view url);

  Destination address;
  bool secure = false;
  std::string authorization;  // The value of Proxy-Authorization, if the URL had a user.
};

// The value of an environment variable, if it is set.
using Variables = std::function<std::optional<std::string>(const char* name)>;

// Which parent, if any, carries what.
class Parents {
 public:
  enum class Traffic : std::uint8_t { plain_http, tunnel };

  Parents() = default;                 // None.
  explicit Parents(ParentProxy only);  // For everything, loopback included.

  // Each of the three settings, or else its variables. The error names the key or the variable.
  [[nodiscard]] static Result<Parents> from(const ParentProxySettings& settings, const Variables& variables);

  // Null for a direct dial.
  [[nodiscard]] const ParentProxy* choose(const Destination& destination, Traffic traffic) const;

 private:
  std::optional<ParentProxy> for_http_;
  std::optional<ParentProxy> for_tunnels_;
  HostSet direct_names_;
  IpSet direct_addresses_;
};

}  // namespace srt
