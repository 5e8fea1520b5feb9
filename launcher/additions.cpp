#include "launcher/additions.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "policy/settings/report.hpp"

namespace srt::launcher {
namespace {

struct Place {
  std::string_view option, section, key;
};

Place place_of(const Addition& addition) {
  constexpr std::array places{
      Place{"--allow-domain", "network", "allowedDomains"}, Place{"--allow-write", "filesystem", "allowWrite"},
      Place{"--deny-read", "filesystem", "denyRead"},       Place{"--deny-write", "filesystem", "denyWrite"},
      Place{"--allow-read", "filesystem", "allowRead"},     Place{"--allow-local-port", "network", "allowLocalPorts"},
      Place{"--scratch", "filesystem", "scratch"}};
  return places.at(std::to_underlying(addition.list));
}

template <class T>
T& member(json::Object& object, std::string_view key) {
  auto found = std::ranges::find(object, key, &json::Member::key);
  if (found == object.end()) found = object.insert(found, {std::string(key), T()});
  return *found->value.get<T>();
}

// `document` has passed validation, so each member that it has is of the right type.
json::Value with_entry(json::Value document, const Addition& addition) {
  const Place place = place_of(addition);
  auto& section = member<json::Object>(*document.get<json::Object>(), place.section);
  const auto port = addition.list == Addition::List::allow_local_ports ? parse_unsigned(addition.text) : std::nullopt;
  member<json::Array>(section, place.key).push_back(port ? json::Value(*port) : json::Value(addition.text));
  return document;
}

// A line about the entry of a file, as one about the option.
std::string in_terms_of(const Addition& addition, std::string_view line) {
  const Place place = place_of(addition);
  const std::string prefix = fmt::format("{}: {}.{}.0: ", place.option, place.section, place.key);
  if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
  return fmt::format("{} \"{}\": {}", place.option, schema::printable(addition.text, addition.text.size()), line);
}

Result<> check_alone(const Addition& addition, std::vector<std::string>& warnings) {
  const auto read = read_settings(with_entry(empty_settings(), addition), place_of(addition).option, Program::launcher);
  if (!read) return fail("{}", in_terms_of(addition, read.error().message));
  for (const std::string& warning : read->warnings) warnings.push_back(in_terms_of(addition, warning));
  return {};
}

}  // namespace

Result<LoadedSettings> with_additions(LoadedSettings loaded, std::span<const Addition> additions, Tls tls) {
  if (additions.empty()) return loaded;
  for (const Addition& addition : additions) {
    if (auto checked = check_alone(addition, loaded.warnings); !checked) return failure_of(checked);
    const bool is_deny = addition.list == Addition::List::deny_read || addition.list == Addition::List::deny_write;
    if (is_deny && loaded.settings.filesystem.disabled) {
      return fail("{} cannot be enforced, since the settings have filesystem.disabled", place_of(addition).option);
    }
    const Place place = place_of(addition);
    if (!loaded.contributions.empty())
      loaded.contributions.push_back({fmt::format("{}.{}", place.section, place.key), addition.text, ""});
    loaded.document = with_entry(std::move(loaded.document), addition);
  }
  auto merged = read_settings(std::move(loaded.document), "the settings and options", Program::launcher, tls);
  if (!merged) return merged;
  merged->warnings = std::move(loaded.warnings);  // These name the file or the option.
  merged->contributions = std::move(loaded.contributions);
  merged->settings.profile_files = std::move(loaded.settings.profile_files);
  return merged;
}

json::Value empty_settings() {
  const json::Array none;
  return json::Object{{"network", json::Object{{"allowedDomains", none}, {"deniedDomains", none}}},
                      {"filesystem", json::Object{{"denyRead", none}, {"allowWrite", none}, {"denyWrite", none}}}};
}

}  // namespace srt::launcher
