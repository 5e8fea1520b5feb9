#include "policy/settings/reader.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/near_miss.hpp"
#include "policy/settings/dead_entries.hpp"
#include "policy/settings/restrictions.hpp"

namespace srt::schema {
namespace {

constexpr std::size_t max_step_shown = 80;
constexpr std::size_t max_unknown_keys = 1000;  // Each is compared with many known ones.

std::string_view type_name(const json::Value& value) {
  constexpr std::array names = {"null", "a boolean", "a number", "a string", "a list", "an object"};
  return names.at(value.data().index());
}

// YAML's indentation and punctuation make one type of another easily.
std::string_view remedy_for_type(const json::Value& found, std::string_view wanted) {
  const bool is_string = found.get<std::string>() != nullptr;
  if (wanted == "a list" && found.is_null()) return "; write [] for an empty one";
  if (wanted == "a list" && is_string) return "; put [ and ] around even a single entry";
  if (wanted == "an object" && is_string) return "; in YAML, each key needs a colon and a space after it";
  if (wanted == "an object" && found.is_null()) return "; indent its keys below it, or write {} for none";
  if (wanted == "an object" && found.get<bool>() != nullptr) return "; write {} to have it, or leave it out";
  return wanted.starts_with("an integer") && is_string ? "; write only digits, with no quotes" : "";
}

}  // namespace

void Field::add_to(Findings& findings, std::string_view message) const {
  findings.add(findings.full() ? "" : dotted_key(), message);
}

void Field::wrong_type(std::string_view wanted) const {
  error(fmt::format("must be {}, not {}{}", wanted, type_name(*value_), remedy_for_type(*value_, wanted)));
}

std::string Field::dotted_key() const {
  if (parent_ == nullptr) return {};
  const std::string above = parent_->parent_ == nullptr ? "" : parent_->dotted_key() + '.';
  const auto* key = std::get_if<std::string_view>(&step_);
  if (key == nullptr) return above + std::to_string(std::get<std::size_t>(step_));
  return above + (key->empty() ? "\"\"" : printable(*key, max_step_shown));
}

const json::Value* Members::find(std::string_view key) {
  known_.push_back(key);
  return object_.value().find(key);
}

bool Members::knows(std::string_view key) const { return std::ranges::count(known_, key) > 0; }

std::vector<std::string> Members::given_so_far() const {
  std::vector<std::string> given;
  for (const std::string_view key : known_) {
    const json::Value* value = object_.value().find(key);
    const auto* members = value != nullptr ? value->get<json::Object>() : nullptr;
    if (value != nullptr && (members == nullptr || !members->empty())) given.emplace_back(key);
  }
  return given;
}

void Members::require(std::string_view key, std::string_view least) const {
  if (!has(key)) error(key, least.empty() ? "is required" : fmt::format("is required, even if only as {}", least));
}

void Members::error(std::string_view key, std::string_view message) const {
  Field(object_, key, object_.value()).error(message);
}

std::string Members::remedy_for_unknown(std::string_view key) const {
  if (const std::string home = home_of_ != nullptr ? home_of_(key) : ""; !home.empty()) return "it belongs " + home;
  if (const auto meant = near_miss(key, known_)) return fmt::format("did you mean {}?", *meant);
  std::string keys;
  for (const std::string_view known : known_) keys.append(keys.empty() ? "" : ", ").append(known);
  return "the keys here are " + keys;
}

void Members::report_unknown_keys() const {
  Report& report = object_.report();
  std::optional<UnknownKeys> unknown;
  for (const json::Member& member : *object_.value().get<json::Object>()) {
    if (knows(member.key) || (object_.is_top_level() && member.key.starts_with("x-"))) continue;
    const Field field(object_, member.key, member.value);
    if (++report.unknown_keys > max_unknown_keys) {
      field.error(fmt::format("unknown key, beyond the limit of {} such keys", max_unknown_keys));
      continue;
    }
    if (!unknown) unknown.emplace(object_.value(), known_);
    if (const auto remedy = unknown->lost_restriction(member)) {
      field.error("unknown key; " + *remedy);
      continue;
    }
    Findings& findings = closed_ ? report.errors : report.warnings;
    const std::string remedy = findings.full() ? "" : remedy_for_unknown(member.key);
    field.add_to(findings, fmt::format("unknown key{}; {}", closed_ ? "" : ", ignored", remedy));
  }
}

bool boolean(const Field& field) {
  const auto* found = field.as<bool>("true or false");
  return found != nullptr && *found;
}

std::string string(const Field& field) {
  const auto* found = field.as<std::string>("a string");
  return found != nullptr ? *found : "";
}

std::string text(const Field& field) {
  return string_that([](std::string_view found) { return !found.empty(); }, "may not be empty")(field);
}

std::string c_string(const Field& field) {
  return string_that([](std::string_view found) { return !found.contains('\0'); }, "may not hold a NUL")(field);
}

std::string path(const Field& field) { return text(field).empty() ? "" : c_string(field); }

std::string user_path(const Field& field) {
  std::string found = path(field);
  if (const auto remedy = remedy_for_dead_path(found); !remedy.empty()) {
    field.error(fmt::format("is taken as it is, so it would protect nothing; {}", remedy));
  }
  return found;
}

std::string granted_path(const Field& field) {
  std::string found = path(field);
  if (const auto remedy = remedy_for_dead_path(found); !remedy.empty()) {
    field.warn(fmt::format("is taken as it is, so it probably matches nothing; {}", remedy));
  }
  return found;
}

int integer_between(const Field& field, int lowest, int highest) {
  const auto number = field.value().integer();
  if (number && *number >= lowest && *number <= highest) return static_cast<int>(*number);
  const auto wanted = fmt::format("an integer from {} to {}", lowest, highest);
  if (field.as<double>(wanted) != nullptr) field.error("must be " + wanted);
  return 0;
}

std::uint16_t port(const Field& field) { return static_cast<std::uint16_t>(integer_between(field, 1, 65535)); }

std::size_t index_among(const Field& field, std::initializer_list<std::string_view> words) {
  if (const auto* word = field.value().get<std::string>()) {
    if (const auto* found = std::ranges::find(words, *word); found != words.end()) return found - words.begin();
  }
  std::string choices;
  for (const std::string_view word : words) choices += fmt::format("{}\"{}\"", choices.empty() ? "" : " or ", word);
  field.error("must be " + choices);
  return 0;
}

}  // namespace srt::schema
