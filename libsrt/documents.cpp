#include "libsrt/documents.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "launcher/rules/glob.hpp"
#include "launcher/rules/path.hpp"
#include "policy/settings/encoding.hpp"
#include "policy/settings/load.hpp"
#include "policy/settings/report.hpp"
#include "policy/settings/yaml.hpp"

namespace srt::library {
namespace {

using Keys = std::initializer_list<std::string_view>;

constexpr std::size_t max_key_shown = 200;

template <class Value>
Value* find(Value& root, Keys keys) {
  const json::Value* value = &root;
  for (const std::string_view key : keys) value = value != nullptr ? value->find(key) : nullptr;
  return const_cast<Value*>(value);
}

// Makes the member if it is missing.
template <class T>
T& member(json::Value& object, std::string_view key) {
  if (object.find(key) == nullptr) object.get<json::Object>()->push_back({std::string(key), T()});
  return *find(object, {key})->get<T>();
}

void replace(json::Value& object, std::string_view key, const json::Value* value) {
  json::Object& members = *object.get<json::Object>();
  std::erase_if(members, [&](const json::Member& each) { return each.key == key; });
  if (value != nullptr) members.push_back({std::string(key), *value});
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

Result<json::Value> parse_overrides(std::string_view bytes) {
  if (bytes.size() > max_settings_size) return fail("overrides: larger than the limit of {} bytes", max_settings_size);
  const auto text = decode_text(bytes);
  auto document = text ? parse_yaml(*text) : std::unexpected(text.error());
  if (!document) return fail("overrides: line {}: {}", document.error().line, document.error().message);
  if (document->get<json::Object>() == nullptr) return fail("overrides: must be an object");
  return std::move(*document);
}

std::unexpected<Error> not_for_one_command(std::string_view key) {
  return fail("overrides: {}: cannot be set for one command", schema::printable(key, max_key_shown));
}

Result<> override_in_section(json::Value& document, const std::string& section, const json::Member& change,
                             Warnings& warnings) {
  const auto& [key, value] = change;
  if (section == "filesystem") {
    replace(*find(document, {section}), key, &value);
  } else if (section == "git" && key == "safeDirectories") {
    const auto* added = value.get<json::Array>();
    if (added == nullptr) return fail("overrides: git.safeDirectories: must be a list");
    member<json::Object>(document, section);
    std::ranges::copy(*added, std::back_inserter(member<json::Array>(*find(document, {section}), key)));
  } else if (section == "network" && (key == "allowedDomains" || key == "deniedDomains")) {
    warnings.push_back(fmt::format("overrides: network.{}: has no effect, since all commands share one proxy", key));
  } else {
    return not_for_one_command(section + '.' + key);
  }
  return {};
}

void warn_of_fixed(std::string_view key, Warnings& warnings) {
  warnings.push_back(fmt::format("network.{}: stays as it was when the proxy started; reset to change it", key));
}

void keep(json::Value& object, const json::Value& first, std::string_view prefix, Keys keys, Warnings& warnings) {
  const auto text_of = [](const json::Value* value) { return value != nullptr ? json::to_text(*value) : ""; };
  for (const std::string_view key : keys) {
    if (text_of(object.find(key)) == text_of(first.find(key))) continue;
    replace(object, key, first.find(key));
    warn_of_fixed(fmt::format("{}{}", prefix, key), warnings);
  }
}

// A launcher can leave a port out, but the proxy serves no new one.
void drop_new_ports(json::Value* ports, const json::Value* first, Warnings& warnings) {
  const auto is_new = [&](const json::Value& port) {
    return first == nullptr ||
           std::ranges::count(*first->get<json::Array>(), port.integer(), &json::Value::integer) == 0;
  };
  if (ports != nullptr && std::erase_if(*ports->get<json::Array>(), is_new) > 0) {
    warnings.emplace_back("network.allowLocalPorts: gains no port once the proxy has started; reset to add one");
  }
}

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
  for (const std::string_view list : {"denyRead", "allowRead", "allowWrite", "denyWrite"}) {
    for_each_item(find(document, {"filesystem", list}), [&](json::Value& entry) { anchorer.entry(entry, list); });
  }
  for_each_item(find(document, {"credentials", "files"}),
                [&](json::Value& file) { anchorer.path(find(file, {"path"})); });
  for_each_item(find(document, {"network", "allowUnixSockets"}), [&](json::Value& path) { anchorer.path(&path); });
  return anchorer.outcome;
}

Result<> apply_overrides(json::Value& document, std::string_view overrides, Warnings& warnings) {
  auto changes = parse_overrides(overrides);
  if (!changes) return failure_of(changes);
  for (const auto& [key, value] : *changes->get<json::Object>()) {
    if (key == "credentials" || key == "allowNestedUserNamespaces") {
      replace(document, key, &value);
      continue;
    }
    if (key != "filesystem" && key != "git" && key != "network") return not_for_one_command(key);
    if (value.get<json::Object>() == nullptr) return fail("overrides: {}: must be an object", key);
    for (const json::Member& change : *value.get<json::Object>()) {
      if (auto applied = override_in_section(document, key, change, warnings); !applied) return applied;
    }
  }
  return {};
}

void keep_fixed_keys(json::Value& document, const json::Value& first, Warnings& warnings) {
  json::Value& network = *find(document, {"network"});
  const json::Value& before = *first.find("network");
  keep(network, before, "",
       {"parentProxy", "httpProxyPort", "socksProxyPort", "refuseOpaqueTunnels", "requireHostMatch", "checkServerName",
        "allowPlaintextHeaderSet", "stripResponseHeaders", "ambiguousRequestTarget"},
       warnings);
  drop_new_ports(find(network, {"allowLocalPorts"}), before.find("allowLocalPorts"), warnings);

  json::Value* termination = find(network, {"tlsTerminate"});
  if (termination != nullptr && before.find("tlsTerminate") != nullptr) {
    keep(*termination, *before.find("tlsTerminate"), "tlsTerminate.", {"caCertPath", "caKeyPath"}, warnings);
  } else {
    keep(network, before, "", {"tlsTerminate"}, warnings);
  }
}

}  // namespace srt::library
