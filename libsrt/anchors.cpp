#include "libsrt/anchors.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "launcher/rules/glob.hpp"
#include "launcher/rules/path.hpp"
#include "policy/settings/report.hpp"

namespace srt::library {
namespace {

json::Value* find(json::Value& root, std::initializer_list<std::string_view> keys) {
  json::Value* value = &root;
  for (const std::string_view key : keys) value = value != nullptr ? value->find(key) : nullptr;
  return value;
}

void for_each_item(json::Value* list, const auto& visit) {
  if (list != nullptr) std::ranges::for_each(*list->get<json::Array>(), visit);
}

json::Value literal_entry(std::string path) { return json::Object{{"path", std::move(path)}, {"literal", true}}; }

// JSON could not carry it, and the rule would be about some other file.
Result<> check_encoding(std::string_view path) {
  if (is_utf8(path)) return {};
  return fail("{} cannot be named in a rule, since it is not UTF-8", schema::printable(path, path.size()));
}

std::string matching_only_itself(std::string_view path) {
  std::string pattern;
  for (const char c : path) pattern += std::string_view("*?[").contains(c) ? fmt::format("[{}]", c) : std::string(1, c);
  return pattern;
}

// After a slash, a final `**` would stand for the directory itself.
bool is_bare_double_star(std::string_view text) {
  const auto adds_nothing = [](std::string_view name) { return name.empty() || name == "." || name == "**"; };
  return split(text, '/').front() == "**" && std::ranges::all_of(split(text, '/'), adds_nothing);
}

// Remembers the first path that has no absolute form.
struct Anchorer {
  const Anchors& anchors;
  Result<> outcome;

  // Removes a leading `~`.
  std::string base_of(std::string_view& text) {
    const bool is_at_home = text == "~" || text.starts_with("~/");
    const std::string& base = is_at_home ? anchors.home : anchors.directory;
    if (outcome && base.empty()) outcome = fail("cannot resolve \"{}\": HOME is not an absolute path", text);
    if (outcome) outcome = check_encoding(base);
    if (is_at_home) text.remove_prefix(1);
    return base;
  }

  std::string absolute(std::string_view text, bool escapes_base = false) {
    if (text.empty() || text.starts_with('/')) return std::string(text);
    const std::string base = escapes_base ? matching_only_itself(base_of(text)) : base_of(text);
    text = trimmed(text, "/");
    return text.empty() || text == "." ? base : launcher::join(base, text);
  }

  void path(json::Value* value) {
    if (value != nullptr) *value = absolute(*value->get<std::string>());
  }

  // A wildcard in the directory's name must not make a pattern of a path, nor let an allow reach its neighbours.
  void entry(json::Value& value, std::string_view list) {
    if (value.get<json::Object>() != nullptr) return path(find(value, {"path"}));
    const std::string text = *value.get<std::string>();
    if (std::ranges::none_of(split(text, '/'), launcher::has_wildcard)) {
      value = literal_entry(absolute(text));
    } else {
      value = absolute(is_bare_double_star(text) ? "**/*" : text, list == "allowRead");
    }
  }
};

}  // namespace

Result<> anchor_proxy_paths(json::Value& document, const Anchors& anchors) {
  Anchorer anchorer{anchors};
  anchorer.path(find(document, {"network", "mitmProxy", "socketPath"}));
  anchorer.path(find(document, {"network", "tlsTerminate", "caCertPath"}));
  anchorer.path(find(document, {"network", "tlsTerminate", "caKeyPath"}));
  for_each_item(find(document, {"network", "tlsTerminate", "extraCaCertPaths"}),
                [&](json::Value& path) { anchorer.path(&path); });
  return anchorer.outcome;
}

Result<> anchor_file_rules(json::Value& document, const Anchors& anchors) {
  Anchorer anchorer{anchors};
  for (const std::string_view list : {"denyRead", "allowRead", "allowWrite", "denyWrite", "scratch"}) {
    for_each_item(find(document, {"filesystem", list}), [&](json::Value& entry) { anchorer.entry(entry, list); });
  }
  for_each_item(find(document, {"filesystem", "create"}), [&](json::Value& path) { anchorer.path(&path); });
  for_each_item(find(document, {"credentials", "files"}),
                [&](json::Value& file) { anchorer.path(find(file, {"path"})); });
  for_each_item(find(document, {"network", "allowUnixSockets"}), [&](json::Value& path) { anchorer.path(&path); });
  return anchorer.outcome;
}

}  // namespace srt::library
