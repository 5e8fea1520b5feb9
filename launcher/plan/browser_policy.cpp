#include "launcher/plan/browser_policy.hpp"

namespace srt::launcher {

void link_browser_policy(const Files& files, RuleResolver& rules) {
  struct Browser {
    const char* sign;  // That it is installed.
    const char* configuration;
  };
  constexpr std::array browsers{
      Browser{"/etc/chromium", "/etc/chromium"}, Browser{"/etc/chromium-browser", "/etc/chromium-browser"},
      Browser{"/opt/google/chrome", "/etc/opt/chrome"}, Browser{"/opt/microsoft/msedge", "/etc/opt/edge"}};
  for (const auto& [sign, configuration] : browsers) {
    if (files.kind(sign) != Kind::directory) continue;
    const Resolved link = resolve(files, join(configuration, "policies/managed/srt-ca.json"));
    if (link.kind == Kind::absent && rules.rules().access(link.whole) == Access::read_only)
      rules.add_link(link.whole, std::string(browser_policy_path));
  }
}

}  // namespace srt::launcher
