#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/json.hpp"

namespace srt::json {
namespace {

// Shows the builder how far nlohmann has read, which its events do not tell.
class Cursor {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  explicit Cursor(const char*& at) : at_(&at) {}
  reference operator*() const { return **at_; }
  Cursor& operator++() { return ++*at_, *this; }
  bool operator==(const Cursor& other) const { return *at_ == *other.at_; }

 private:
  const char** at_;
};

// nlohmann's message without its prefix, and without the input that it quotes.
std::string cause_of(std::string_view what) {
  const auto start = what.find(" - ");
  if (start == std::string_view::npos) return "invalid number";
  what.remove_prefix(start + 3);
  return std::string(what.substr(0, what.find("; last read")));
}

// Receives nlohmann's SAX events, and adds the checks that it lacks.
class Builder {
 public:
  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(Array{}); }
  bool start_object(std::size_t /*size*/) { return open(Object{}); }
  bool end_array() { return close(); }
  bool end_object() { return close(); }

  bool key(std::string& name) {
    Level& level = levels_.back();
    level.key = name;
    return level.keys.insert(std::move(name)).second || refuse("the key is repeated");
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    return refuse(cause_of(error.what()));
  }

  Value take_result() { return std::move(result_); }
  SyntaxError error_at(std::size_t line) const { return {line, path(), message_}; }

 private:
  struct Level {
    Value container;
    std::optional<std::string> key;
    std::set<std::string> keys;
  };

  bool add(Value value) {
    if (levels_.empty()) {
      result_ = std::move(value);
    } else if (Level& level = levels_.back(); level.key) {
      level.container.get<Object>()->push_back({*std::exchange(level.key, std::nullopt), std::move(value)});
    } else {
      level.container.get<Array>()->push_back(std::move(value));
    }
    return true;
  }

  bool open(Value container) {
    if (levels_.size() == max_depth) return refuse(fmt::format("nested more than {} levels deep", max_depth));
    levels_.push_back({std::move(container)});
    return true;
  }

  bool close() {
    Value container = std::move(levels_.back().container);
    levels_.pop_back();
    return add(std::move(container));
  }

  bool refuse(std::string message) {
    message_ = std::move(message);
    return false;
  }

  std::string path() const {
    std::string dotted;
    for (const Level& level : levels_) {
      const auto* items = level.container.get<Array>();
      if (items == nullptr && !level.key) break;
      if (!dotted.empty()) dotted += '.';
      dotted += items != nullptr ? std::to_string(items->size()) : *level.key;
    }
    return dotted;
  }

  std::vector<Level> levels_;
  Value result_;
  std::string message_;
};

std::size_t line_of(std::string_view text, std::size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

}  // namespace

std::expected<Value, SyntaxError> parse(std::string_view text) {
  // nlohmann takes a NUL for the end of the input.
  if (const auto at = text.find('\0'); at != std::string_view::npos) {
    return std::unexpected(SyntaxError{line_of(text, at), "", "unexpected NUL byte"});
  }
  const char* at = text.data();
  const char* end = at + text.size();
  Builder builder;
  if (nlohmann::json::sax_parse(Cursor(at), Cursor(end), &builder)) return builder.take_result();
  const auto last_read = std::max<std::ptrdiff_t>(at - text.data() - 1, 0);
  return std::unexpected(builder.error_at(line_of(text, last_read)));
}

}  // namespace srt::json
