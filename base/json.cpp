#include "base/json.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/utf8.hpp"

namespace srt::json {
namespace {

class Writer {
 public:
  Writer(std::string& out, bool indents) : out_(out), indents_(indents) {}

  void operator()(const Value& value) { std::visit(*this, value.data()); }
  void operator()(std::nullptr_t) { out_ += "null"; }
  void operator()(bool value) { out_ += value ? "true" : "false"; }
  void operator()(double value) { out_ += std::isfinite(value) ? fmt::format("{}", value) : "null"; }
  void operator()(const std::string& value) { append_string(out_, value); }
  void operator()(const Array& items) { list('[', items, ']'); }
  void operator()(const Object& members) { list('{', members, '}'); }
  void operator()(const Member& member) {
    append_string(out_, member.key);
    out_ += indents_ ? ": " : ":";
    (*this)(member.value);
  }

 private:
  void list(char open, const auto& items, char close) {
    out_ += open;
    ++depth_;
    for (const auto& item : items) {
      if (&item != &items.front()) out_ += ',';
      new_line();
      (*this)(item);
    }
    --depth_;
    if (!items.empty()) new_line();
    out_ += close;
  }

  void new_line() {
    if (indents_) out_.append("\n").append(2 * depth_, ' ');
  }

  std::string& out_;
  bool indents_;
  std::size_t depth_ = 0;
};

}  // namespace

Value::Value(Array value) : data_(std::move(value)) {}
Value::Value(Object value) : data_(std::move(value)) {}

std::optional<std::int64_t> Value::integer() const {
  const auto* number = get<double>();
  if (number == nullptr || std::trunc(*number) != *number || std::abs(*number) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

const Value* Value::find(std::string_view key) const {
  const auto* members = get<Object>();
  if (members == nullptr) return nullptr;
  for (const Member& member : *members) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

std::string_view Value::text_at(std::string_view key) const {
  const Value* value = find(key);
  const auto* text = value != nullptr ? value->get<std::string>() : nullptr;
  return text != nullptr ? *text : std::string_view();
}

Value& Value::find_or_add(std::string_view key, Value if_absent) {
  Value* found = find(key);
  return found != nullptr ? *found : get<Object>()->emplace_back(std::string(key), std::move(if_absent)).value;
}

std::string to_text(const Value& value) {
  std::string out;
  Writer{out, /*indents=*/false}(value);
  return out;
}

std::string to_indented_text(const Value& value) {
  std::string out;
  Writer{out, /*indents=*/true}(value);
  return out;
}

void append_string(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
  const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
  out += '"';
  out += text.substr(0, plain);
  for (text.remove_prefix(plain); !text.empty();) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    if (c == '"' || c == '\\') out += '\\';
    // Some readers of JSON lines also break lines at U+0085, U+2028 and U+2029.
    if (c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      append_utf8(out, c);
    }
  }
  out += '"';
}

}  // namespace srt::json
