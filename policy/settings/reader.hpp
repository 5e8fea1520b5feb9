#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/json.hpp"
#include "policy/settings/report.hpp"

// A reader is a function from a Field to plain data. Given a bad value it reports that and returns a blank one, so one
// pass finds every problem and list items keep their numbers. No message quotes a value, which could be a secret.
namespace srt::schema {

// A value, and where in the document it is.
class Field {
 public:
  using Step = std::variant<std::string_view, std::size_t>;

  Field(const json::Value& document, Report& report) : value_(&document), report_(&report) {}
  Field(const Field& parent, Step step, const json::Value& value)
      : value_(&value), report_(parent.report_), parent_(&parent), step_(step) {}

  [[nodiscard]] const json::Value& value() const { return *value_; }
  [[nodiscard]] std::string_view key() const { return std::get<std::string_view>(step_); }  // Of a member.
  [[nodiscard]] bool is_top_level() const { return parent_ == nullptr; }
  [[nodiscard]] Report& report() const { return *report_; }

  void error(std::string_view message) const { add_to(report_->errors, message); }
  void warn(std::string_view message) const { add_to(report_->warnings, message); }
  void add_to(Findings& findings, std::string_view message) const;
  void wrong_type(std::string_view wanted) const;

  // Null, and an error, unless the value is a T.
  template <class T>
  [[nodiscard]] const T* as(std::string_view wanted) const {
    const T* found = value_->get<T>();
    if (found == nullptr) wrong_type(wanted);
    return found;
  }

 private:
  [[nodiscard]] std::string dotted_key() const;

  const json::Value* value_;
  Report* report_;
  const Field* parent_ = nullptr;
  Step step_;
};

template <class Reader>
using Read = std::invoke_result_t<Reader, const Field&>;

// The members of an object. Asking for a key is what makes it a known one.
class Members {
 public:
  explicit Members(const Field& object) : object_(object) {}

  // `out` keeps its default if the key is absent.
  void optional(std::string_view key, auto& out, const auto& reader) {
    if (const auto* value = find(key)) out = reader(Field(object_, key, *value));
  }
  void required(std::string_view key, auto& out, const auto& reader) {
    require(key);
    optional(key, out, reader);
  }
  // Validates a key that has no effect.
  void ignored(std::string_view key, const auto& reader) {
    if (const auto* value = find(key)) reader(Field(object_, key, *value));
  }

  void require(std::string_view key, std::string_view least = "") const;  // `least` is its emptiest value.
  void error(std::string_view key, std::string_view message) const;
  [[nodiscard]] bool has(std::string_view key) const { return object_.value().find(key) != nullptr; }

  [[nodiscard]] bool knows(std::string_view key) const;
  // Of the keys that were asked for, those that are there and are not an empty object.
  [[nodiscard]] std::vector<std::string> given_so_far() const;

  // Says where a key that is unknown here belongs, or nothing.
  using HomeOf = std::string (*)(std::string_view key);
  void send_strays(HomeOf home_of) { home_of_ = home_of; }

  // Makes every unknown key an error. Otherwise only those are that look meant to restrict something.
  void close() { closed_ = true; }
  void report_unknown_keys() const;

 private:
  const json::Value* find(std::string_view key);
  [[nodiscard]] std::string remedy_for_unknown(std::string_view key) const;

  const Field& object_;
  std::vector<std::string_view> known_;
  HomeOf home_of_ = nullptr;
  bool closed_ = false;
};

bool boolean(const Field& field);
std::string string(const Field& field);
std::string text(const Field& field);          // Not empty.
std::string path(const Field& field);          // A text that the system can take whole.
std::string user_path(const Field& field);     // Not one that a shell or Windows would read otherwise.
std::string granted_path(const Field& field);  // Such a one only draws a warning.
std::string c_string(const Field& field);
int integer_between(const Field& field, int lowest, int highest);
std::uint16_t port(const Field& field);
inline json::Value any_value(const Field& field) { return field.value(); }
inline void unchecked(const Field& /*field*/) {}

template <int Lowest, int Highest>
int integer(const Field& field) {
  return integer_between(field, Lowest, Highest);
}

// A string for which `accepts` holds.
constexpr auto string_that(bool (*accepts)(std::string_view), std::string_view otherwise) {
  return [=](const Field& field) -> std::string {
    const auto* found = field.as<std::string>("a string");
    if (found == nullptr) return {};
    if (accepts(*found)) return *found;
    field.error(otherwise);
    return {};
  };
}

std::size_t index_among(const Field& field, std::initializer_list<std::string_view> words);

// One of `words`, as the T with that number.
template <class T = std::size_t>
constexpr auto one_of(auto... words) {
  return [=](const Field& field) { return static_cast<T>(index_among(field, {words...})); };
}

template <class Reader>
constexpr auto list_of(Reader reader) {
  return [=](const Field& field) {
    std::vector<Read<Reader>> items;
    if (const auto* values = field.as<json::Array>("a list")) {
      items.reserve(values->size());
      for (const json::Value& value : *values) items.push_back(reader(Field(field, items.size(), value)));
    }
    return items;
  };
}

template <class Reader>
constexpr auto non_empty_list_of(Reader reader) {
  return [=](const Field& field) {
    const auto* values = field.value().get<json::Array>();
    if (values != nullptr && values->empty()) field.error("may not be an empty list");
    return list_of(reader)(field);
  };
}

// An object whose keys are the user's own.
template <class Map, class Reader>
constexpr auto map_of(Reader reader) {
  return [=](const Field& field) {
    Map map;
    if (const auto* members = field.as<json::Object>("an object")) {
      for (const auto& [key, value] : *members) map.emplace(key, reader(Field(field, key, value)));
    }
    return map;
  };
}

// An object with the keys that `describe` asks for. `describe` takes Members&, and T& unless nothing is kept.
template <class T = std::monostate, class Describe>
constexpr auto object(Describe describe) {
  return [=](const Field& field) {
    T out{};
    if (field.as<json::Object>("an object") == nullptr) return out;
    Members members(field);
    if constexpr (std::is_invocable_v<Describe, Members&>) {
      describe(members);
    } else {
      describe(members, out);
    }
    members.report_unknown_keys();
    return out;
  };
}

// A value with a short form and a long one.
template <class Short, class Long>
constexpr auto string_or_object(Short short_form, Long long_form) {
  return [=](const Field& field) -> Read<Long> {
    if (field.value().get<std::string>() != nullptr) return short_form(field);
    if (field.as<json::Object>("a string or an object") != nullptr) return long_form(field);
    return {};
  };
}

}  // namespace srt::schema
