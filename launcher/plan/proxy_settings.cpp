#include "launcher/plan/proxy_settings.hpp"

namespace srt::launcher {
namespace {

void replace_text(json::Value& network, std::string_view section, std::string_view key, std::string_view text) {
  json::Value* object = network.find(section);
  if (json::Value* value = object != nullptr ? object->find(key) : nullptr) *value = text;
}

}  // namespace

json::Object credential_options(const json::Value& settings) {
  json::Object options;
  const json::Value* credentials = settings.find("credentials");
  for (const char* key : {"allowPlaintextInject", "sigv4"}) {
    if (const auto* value = credentials != nullptr ? credentials->find(key) : nullptr) options.push_back({key, *value});
  }
  return options;
}

json::Value proxy_settings(json::Value network, const ProxyPlan& proxy, std::string_view mitm_socket) {
  if (proxy.shared && proxy.shared->lends_policy) {
    std::erase_if(*network.get<json::Object>(), [](const json::Member& each) { return each.key != "allowedDomains"; });
  }
  if (proxy.termination) {
    replace_text(network, "tlsTerminate", "caCertPath", proxy.termination->ca_certificate);
    replace_text(network, "tlsTerminate", "caKeyPath", proxy.termination->ca_key);
  }
  if (proxy.mitm_socket) replace_text(network, "mitmProxy", "socketPath", mitm_socket);
  return json::Object{{"network", std::move(network)}, {"credentials", proxy.credential_options}};
}

json::Value replacement_settings(const json::Value& settings, std::string_view mitm_socket) {
  json::Value network = *settings.find("network");
  replace_text(network, "mitmProxy", "socketPath", mitm_socket);
  return json::Object{{"network", std::move(network)}, {"credentials", credential_options(settings)}};
}

}  // namespace srt::launcher
