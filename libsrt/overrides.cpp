#include "libsrt/overrides.hpp"

#include <algorithm>

#include "policy/network_keys.hpp"
#include "policy/settings/encoding.hpp"
#include "policy/settings/load.hpp"
#include "policy/settings/report.hpp"
#include "policy/settings/yaml.hpp"

namespace srt::library {
namespace {

constexpr std::size_t max_key_shown = 200;

void replace(json::Value& object, std::string_view key, const json::Value* value) {
  json::Object& members = *object.get<json::Object>();
  std::erase_if(members, [&](const json::Member& each) { return each.key == key; });
  if (value != nullptr) members.push_back({std::string(key), *value});
}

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
    replace(*document.find(section), key, &value);
  } else if (section == "git" && key == "safeDirectories") {
    const auto* added = value.get<json::Array>();
    if (added == nullptr) return fail("overrides: git.safeDirectories: must be a list");
    json::Value& list = document.find_or_add(section, json::Object()).find_or_add(key, json::Array());
    std::ranges::copy(*added, std::back_inserter(*list.get<json::Array>()));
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

void keep(json::Value& object, const json::Value& first, std::string_view prefix,
          const std::vector<std::string_view>& keys, Warnings& warnings) {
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
  json::Value& network = *document.find("network");
  const json::Value& before = *first.find("network");
  std::vector<std::string_view> fixed = keys_fixed_at_start();
  std::erase(fixed, "allowLocalPorts");
  keep(network, before, "", fixed, warnings);
  drop_new_ports(network.find("allowLocalPorts"), before.find("allowLocalPorts"), warnings);

  json::Value* termination = network.find("tlsTerminate");
  if (termination != nullptr && before.find("tlsTerminate") != nullptr) {
    keep(*termination, *before.find("tlsTerminate"), "tlsTerminate.", {"caCertPath", "caKeyPath"}, warnings);
  } else {
    keep(network, before, "", {"tlsTerminate"}, warnings);
  }
}

}  // namespace srt::library
