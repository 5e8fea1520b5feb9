#include "launcher/plan/idle_entries.hpp"

#include "launcher/plan/entries.hpp"

namespace srt::launcher {
namespace {

// Each answer is empty if the entry has an effect.
class EntryCheck {
 public:
  EntryCheck(const FilePlan& plan, const PathRules& rules, const Files& files)
      : plan_(plan), rules_(rules), files_(files) {
    for (const auto& [path, entry] : rules.entries()) {
      for (const auto& [purpose, origin] : entry.origins) origins_.insert(origin);
    }
  }

  [[nodiscard]] std::string reason_for(Purpose purpose, const Readings& readings, const std::string& origin) const {
    const bool is_pattern = !readings.path;
    const Resolved resolved = resolve(files_, is_pattern ? readings.patterns.back().directory : *readings.path);
    const auto is_below = [&](const std::string& device) { return is_within(device, resolved.whole); };
    if (purpose == Purpose::allow_write && is_within(resolved.whole, "/dev") &&
        std::ranges::any_of(plan_.devices, is_below))
      return "";
    if (is_in_dev_or_proc(resolved.whole)) return "the sandbox has a /dev and a /proc of its own";
    const Standing standing = rules_.standing_of(resolved.whole);
    if (purpose == Purpose::scratch)
      return standing.access == Access::scratch ? "" : fmt::format("{} decides", standing.origin);
    if (purpose == Purpose::deny_write) return of_write_deny(standing);
    if (purpose == Purpose::deny_read) {
      if (is_pattern || standing.access == Access::hidden) return "";
      const std::string_view reopener = rules_.origin_of(resolved.whole, Purpose::allow_read);
      return fmt::format("{} shows it", reopener.empty() ? standing.origin : reopener);
    }
    if (!is_pattern && resolved.ends_in_link) return fmt::format("it is a link; name {} itself", resolved.whole);
    if (plan_.rules.has_link_in_writable_tree(resolved)) return "it passes through a link in a writable tree";
    if (resolved.kind == Kind::unknown) return fmt::format("{} cannot be entered", resolved.path);
    if (resolved.kind != Kind::absent && resolved.stopped_short)
      return fmt::format("{} is no directory", resolved.path);
    if (purpose == Purpose::allow_read || !plan_.is_brokered) {
      if (!resolved.exists()) return "it does not exist";
      if (is_pattern && !origins_.contains(origin)) return "it matches nothing";
    }
    if (purpose == Purpose::allow_read) return is_pattern ? "" : of_read_grant(resolved.path, standing);
    if (is_pattern && readings.patterns.back().text.contains("../")) return "a .. follows a wildcard";
    const bool is_denied = is_pattern ? has_any(standing.above, Purpose::deny_write, Purpose::conceal)
                                      : standing.access != Access::writable;
    return is_denied ? fmt::format("it is denied: {}", standing.origin) : "";
  }

 private:
  [[nodiscard]] static std::string of_write_deny(const Standing& standing) {
    const bool meets_grant = has_any(standing.above | standing.below | standing.pending, Purpose::allow_write);
    return meets_grant ? "" : "nothing there is writable";
  }

  [[nodiscard]] std::string of_read_grant(std::string_view path, const Standing& standing) const {
    if (standing.access == Access::hidden) return fmt::format("it is denied: {}", standing.origin);
    const bool reopens = has_any(standing.here, Purpose::deny_read) || rules_.access(parent_of(path)) == Access::hidden;
    return reopens ? "" : "nothing hides it";
  }

  const FilePlan& plan_;
  const PathRules& rules_;
  const Files& files_;
  std::set<std::string_view> origins_;
};

}  // namespace

std::vector<IdleEntry> idle_entries(const FilesystemSettings& lists, const Caller& caller, const FilePlan& plan,
                                    const PathRules& rules, const Files& files) {
  const EntryCheck check(plan, rules, files);
  std::vector<IdleEntry> idle;
  const auto examine = [&](std::string_view list, const std::vector<PathEntry>& entries, Purpose purpose) {
    for (const PathEntry& entry : entries) {
      const Effect effect = has_any(listed_denies, purpose) ? Effect::deny : Effect::allow;
      const auto readings = read_entry(entry, effect, caller, files);
      std::string reason = readings ? check.reason_for(purpose, *readings, entry_origin(list, entry)) : "";
      if (purpose == Purpose::allow_write && lists.default_allow) reason = "filesystem.default is allow";
      if (lists.disabled && purpose != Purpose::scratch) reason = "filesystem.disabled is set";
      if (!reason.empty()) idle.push_back({list, entry, std::move(reason)});
    }
  };
  examine("denyRead", lists.deny_read, Purpose::deny_read);
  examine("allowRead", lists.allow_read, Purpose::allow_read);
  examine("allowWrite", lists.allow_write, Purpose::allow_write);
  examine("denyWrite", lists.deny_write, Purpose::deny_write);
  examine("scratch", lists.scratch, Purpose::scratch);
  return idle;
}

}  // namespace srt::launcher
