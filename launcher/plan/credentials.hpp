#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/plan.hpp"
#include "launcher/rules/resolver.hpp"

namespace srt::launcher {

inline constexpr std::size_t max_masked_file_size = 1 * mib;
inline constexpr std::size_t max_masked_files_size = 8 * mib;

[[nodiscard]] inline bool lacks_hosts(const CredentialEntry& entry) {
  return entry.mode == CredentialEntry::Mode::mask && !entry.inject_hosts;
}

// Puts sentinels in the place of the secrets that the settings name, and collects the real values for the proxy.
// Its errors and warnings name an entry and never a value.
class CredentialPlanner {
 public:
  CredentialPlanner(const Settings& settings, const SecretSource& source, Plan& plan);

  // Fails for a mask that does not say where its secret goes, unless there is only one place.
  [[nodiscard]] Result<> check_hosts() const;

  // Denies and masks.
  [[nodiscard]] Result<> protect_variables(Environment& environment);

  // Call it once all else that hides a file is in `rules`, for what is hidden is neither read nor shown.
  [[nodiscard]] Result<> mask_files(const Caller& caller, const Files& files, RuleResolver& rules);

 private:
  // A value or a file's content. Each entry that names it masks what the earlier ones left.
  struct Text {
    std::string shown;
    std::vector<Secret> secrets;
    bool is_denied = false;
    std::vector<std::size_t> entries;  // Their positions in `secrets_`.
  };

  [[nodiscard]] Result<> take(const CredentialEntry& entry, const std::string& label, Result<Masked> masked,
                              Text& text);
  [[nodiscard]] Result<Text> read(const Resolved& file, const std::string& label);
  [[nodiscard]] bool is_aws_secret_key(const CredentialEntry& variable) const;
  [[nodiscard]] Random randomness_for(const CredentialEntry& entry, const std::string& label, const Text& text) const;
  void pair_aws_keys(const std::map<std::string, std::size_t>& masked_whole);
  void pair_aws_keys(const std::string& path, const Text& file);

  const CredentialSettings& settings_;
  std::optional<std::vector<HostPattern>> default_hosts_;
  const SecretSource& source_;
  Secrets& secrets_;
  std::vector<std::string>& warnings_;
};

}  // namespace srt::launcher
