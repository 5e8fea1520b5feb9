#pragma once

#include "base/json.hpp"
#include "launcher/plan/plan.hpp"

// The settings that a launcher sends to its proxy.
namespace srt::launcher {

// The members of `credentials` in a valid settings document that are for the proxy.
[[nodiscard]] json::Object credential_options(const json::Value& settings);

// A settings document with that `network` object, and with paths that mean the same from any directory.
[[nodiscard]] json::Value proxy_settings(json::Value network, const ProxyPlan& proxy, std::string_view mitm_socket);

// The same from a whole valid document, for a proxy that is running and has no other path to resolve.
[[nodiscard]] json::Value replacement_settings(const json::Value& settings, std::string_view mitm_socket);

}  // namespace srt::launcher
