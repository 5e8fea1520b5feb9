#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/json.hpp"
#include "base/json_tree.hpp"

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
  bool key(std::string& name) { return tree_.set_key(std::move(name)) || refuse(TreeBuilder::repeated_key); }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    return refuse(cause_of(error.what()));
  }

  Value take_result() { return tree_.take_result(); }
  SyntaxError error_at(std::size_t line) const { return {line, tree_.dotted_key(), message_}; }

 private:
  bool add(Value value) { return tree_.add(std::move(value)), true; }
  bool open(Value container) { return tree_.open(std::move(container)) || refuse(TreeBuilder::too_deep()); }
  bool close() { return tree_.close(), true; }

  bool refuse(std::string message) {
    message_ = std::move(message);
    return false;
  }

  TreeBuilder tree_;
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
