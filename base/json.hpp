#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace srt::json {

class Value;
struct Member;
using Array = std::vector<Value>;
using Object = std::vector<Member>;  // In the order written.

class Value {
 public:
  using Data = std::variant<std::nullptr_t, bool, double, std::string, Array, Object>;

  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): literals should read as JSON does.
  Value(bool value);
  Value(double value);
  Value(std::integral auto value);
  Value(const char* value);
  Value(std::string_view value);
  Value(std::string value);
  Value(Array value);
  Value(Object value);
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] bool is_null() const { return std::holds_alternative<std::nullptr_t>(data_); }

  // Null unless the value is of exactly that type.
  template <class T>
  [[nodiscard]] const T* get() const {
    return std::get_if<T>(&data_);
  }
  template <class T>
  [[nodiscard]] T* get() {
    return std::get_if<T>(&data_);
  }

  // A whole number that a double holds exactly; `3.0` is one.
  [[nodiscard]] std::optional<std::int64_t> integer() const;

  // Null unless this is an object with that key.
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] Value* find(std::string_view key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

  // Empty unless this is an object with a string at that key.
  [[nodiscard]] std::string_view text_at(std::string_view key) const;

  // This must be an object.
  Value& find_or_add(std::string_view key, Value if_absent);

 private:
  Data data_;
};

struct Member {
  std::string key;
  Value value;
};

// These can destroy an Object, so clang needs Member to be complete first.
inline Value::Value(bool value) : data_(value) {}
inline Value::Value(double value) : data_(value) {}
inline Value::Value(std::integral auto value) : data_(static_cast<double>(value)) {}
inline Value::Value(const char* value) : data_(std::string(value)) {}
inline Value::Value(std::string_view value) : data_(std::string(value)) {}
inline Value::Value(std::string value) : data_(std::move(value)) {}

inline constexpr std::size_t max_depth = 64;

struct SyntaxError {
  std::size_t line = 0;  // From 1.
  std::string key;       // The dotted path of what was being read; empty at the top.
  std::string message;   // Never quotes a value, which could be a secret.
};

// Exactly one RFC 8259 value in UTF-8, with no repeated key, no lone surrogate and at most max_depth levels.
[[nodiscard]] std::expected<Value, SyntaxError> parse(std::string_view text);

// Compact, on one line. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_text(const Value& value);
[[nodiscard]] std::string to_indented_text(const Value& value);
void append_string(std::string& out, std::string_view text);

}  // namespace srt::json
