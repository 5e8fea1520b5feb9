#include "policy/settings/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.hpp"

namespace srt::schema {
namespace {

constexpr std::size_t max_step_shown = 80;

std::string_view type_name(const json::Value& value) {
  constexpr std::array names = {"null", "a boolean", "a number", "a string", "a list", "an object"};
  return names.at(value.data().index());
}

// Levenshtein's, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 0; at < b.size(); ++at) {
      const std::size_t replaced = diagonal + (to_lower(c) == to_lower(b[at]) ? 0 : 1);
      diagonal = std::exchange(row[at + 1], std::min({replaced, row[at] + 1, row[at + 1] + 1}));
    }
  }
  return row.back();
}

std::string_view nearest(std::string_view key, const std::vector<std::string_view>& known) {
  key = key.substr(0, max_step_shown);
  return std::ranges::min(known, {}, [&](std::string_view candidate) { return edit_distance(key, candidate); });
}

}  // namespace

void Field::add_to(Findings& findings, std::string_view message) const {
  findings.add(findings.full() ? "" : dotted_key(), message);
}

void Field::wrong_type(std::string_view wanted) const {
  error(fmt::format("must be {}, not {}", wanted, type_name(*value_)));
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

void Members::require(std::string_view key) const {
  if (!has(key)) error(key, "is required");
}

void Members::error(std::string_view key, std::string_view message) const {
  Field(object_, key, object_.value()).error(message);
}

void Members::report_unknown_keys() const {
  Findings& findings = closed_ ? object_.report().errors : object_.report().warnings;
  for (const auto& [key, value] : *object_.value().get<json::Object>()) {
    if (std::ranges::find(known_, key) != known_.end()) continue;
    const auto hint = findings.full() ? "" : nearest(key, known_);
    Field(object_, key, value)
        .add_to(findings, fmt::format("unknown key{}; the nearest known key is {}", closed_ ? "" : ", ignored", hint));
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
