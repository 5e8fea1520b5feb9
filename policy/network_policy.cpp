#include "policy/network_policy.hpp"

namespace srt {

NetworkPolicy::NetworkPolicy(NetworkSettings settings)
    : allowed_(std::move(settings.allowed_domains)),
      denied_(std::move(settings.denied_domains)),
      denied_reasons_(std::move(settings.denied_domain_reasons)),
      guard_(allowed_, denied_, IpSet(std::move(settings.denied_resolved_addresses))) {}

Decision NetworkPolicy::judge(std::string_view host, std::uint16_t port) const {
  auto canonical = Host::parse(host);
  if (!canonical) return refuse(Cause::malformed_host, "malformed host");
  Destination destination{std::move(*canonical), port};

  if (const HostPattern* entry = denied_.match(destination)) {
    const auto reason = denied_reasons_.find(entry->text);
    return refuse(Cause::deny_list, reason != denied_reasons_.end() ? reason->second : "host is on the deny list",
                  entry->text);
  }
  if (const HostPattern* entry = allowed_.match(destination)) return Admission{std::move(destination), entry->text};
  return refuse(Cause::not_listed, "host is not on the allow list");
}

}  // namespace srt
