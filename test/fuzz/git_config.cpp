// The target for git's configuration, which the command writes.
#include "launcher/rules/git_config.hpp"

#include "base/format.hpp"
#include "launcher/rules/git_review.hpp"
#include "test/fuzz/targets.hpp"

namespace srt::fuzz {
namespace {

using launcher::GitConfig;

std::string in_git_quotes(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') out += '\\';
    out += c == '\n' ? 'n' : c;
  }
  return out + '"';
}

std::string written(const GitConfig::Entry& entry) {
  const std::string_view key = entry.key;
  const std::size_t start = entry.section().size() + 1;
  const std::string subsection =
      entry.has_subsection() ? ' ' + in_git_quotes(key.substr(start, key.rfind('.') - start)) : "";
  const std::string header = key.contains('.') ? fmt::format("[{}{}]", entry.section(), subsection) : "";
  return fmt::format("{}{}{}\n", header, entry.name(), entry.value ? '=' + in_git_quotes(*entry.value) : "");
}

}  // namespace

void git_config(std::string_view input) {
  const GitConfig config = GitConfig::parse(input);
  std::string again;
  for (const GitConfig::Entry& entry : config.entries) again += written(entry);
  expect(GitConfig::parse(again).entries == config.entries);

  constexpr auto whose = launcher::GitConfigOf::new_submodule;
  expect(launcher::objection_to_change(input, again, whose).has_value() == !config.is_valid);
  expect(launcher::objection_to_change(input, again + "[core]fsmonitor=x\n", whose).has_value());
  if (launcher::objection_to_change("", input, whose)) return;
  for (const GitConfig::Entry& entry : config.entries) expect(entry.key != "core.pager" && entry.name() != "path");
}

}  // namespace srt::fuzz
