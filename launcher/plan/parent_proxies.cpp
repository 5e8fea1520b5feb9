#include "launcher/plan/parent_proxies.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/parent_proxy.hpp"

namespace srt::launcher {
namespace {

std::vector<std::string_view> parent_urls(const ParentProxySettings& settings, const Environment& environment) {
  std::vector<std::string_view> urls;
  if (settings.http) urls.emplace_back(*settings.http);
  if (settings.https) urls.emplace_back(*settings.https);
  for (const char* name : {"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"}) {
    if (const auto url = find_variable(environment, name)) urls.push_back(*url);
  }
  return urls;
}

}  // namespace

Result<> check_parents(const ParentProxySettings& settings, const Environment& environment) {
  auto parents = Parents::from(
      settings, [&](const char* name) { return std::optional<std::string>(find_variable(environment, name)); });
  if (!parents) return failure_of(parents);
  return {};
}

bool has_https_parent(const ParentProxySettings& settings, const Environment& environment) {
  const auto is_secure = [](std::string_view url) { return starts_with_ignoring_case(trimmed(url), "https:"); };
  return std::ranges::any_of(parent_urls(settings, environment), is_secure);
}

std::vector<std::string> parent_logins(const ParentProxySettings& settings, const Environment& environment) {
  std::vector<std::string> logins;
  for (std::string_view url : parent_urls(settings, environment)) {
    if (const std::size_t scheme = url.find("://"); scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
    const std::string_view login = url.substr(0, url.rfind('@') + 1);
    if (login.contains(':')) logins.emplace_back(login);
  }
  return logins;
}

bool holds_login(const ParentProxySettings& settings) {
  return settings.http.value_or("").contains('@') || settings.https.value_or("").contains('@');
}

bool names_parent(std::string_view variable) {
  const std::string name = lowered(take_until(variable, '='));
  return name == "http_proxy" || name == "https_proxy" || name == "no_proxy";
}

}  // namespace srt::launcher
