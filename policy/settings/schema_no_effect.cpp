// Top-level keys that are validated and then dropped: those of other platforms, and the places of programs never run.
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "policy/settings/schema.hpp"

namespace srt::schema {
namespace {

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

bool is_uuid(std::string_view text) {
  constexpr std::string_view shape = "00000000-0000-0000-0000-000000000000";
  return std::ranges::equal(text, shape, [](char c, char want) { return want == '-' ? c == '-' : is_hex_digit(c); });
}

bool is_windows_user(std::string_view name) { return !name.empty() && count_characters(name) <= 20; }

void port_range(const Field& field) {
  const auto ports = list_of(port)(field);
  if (field.value().get<json::Array>() == nullptr || std::ranges::count(ports, 0) > 0) return;
  if (ports.size() != 2 || ports[1] < ports[0] || ports[1] - ports[0] > 64) {
    field.error("must be two ports, the second 0 to 64 above the first");
  }
}

void describe_srt_win(Members& keys) {
  keys.require("path");
  keys.ignored("path", text);
}

void describe_windows(Members& keys) {
  keys.ignored("backend", one_of("srt-win", "mxc"));
  keys.ignored("sandboxUser", string_that(is_windows_user, "must have 1 to 20 characters"));
  for (const auto* key : {"sublayerGuid", "wfpSublayerGuid"}) keys.ignored(key, string_that(is_uuid, "must be a UUID"));
  keys.ignored("proxyPortRange", port_range);
  keys.ignored("srtWin", object(describe_srt_win));
}

void describe_ripgrep(Members& keys) {
  keys.require("command");
  keys.ignored("command", string);
  keys.ignored("args", list_of(string));
  keys.ignored("argv0", string);
}

void describe_seccomp(Members& keys) {
  keys.ignored("applyPath", string);
  keys.ignored("argv0", string);
}

}  // namespace

void describe_keys_without_effect(Members& keys) {
  keys.ignored("$schema", unchecked);  // For editors.
  for (const auto* key : {"allowPty", "enableWeakerNetworkIsolation", "allowAppleEvents"}) keys.ignored(key, boolean);
  for (const auto* key : {"javaAgentJarPath", "bwrapPath", "socatPath"}) {
    keys.ignored(key, string_that(is_absolute, "must be an absolute path"));
  }
  keys.ignored("windows", object(describe_windows));
  keys.ignored("ripgrep", object(describe_ripgrep));
  keys.ignored("seccomp", object(describe_seccomp));
}

}  // namespace srt::schema
