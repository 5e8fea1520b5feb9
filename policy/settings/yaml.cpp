#include "policy/settings/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <istream>
#include <map>
#include <span>
#include <utility>

#include "base/format.hpp"
#include "base/json_tree.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"
#include "policy/settings/yaml_merge.hpp"

// yaml-cpp can be stopped only by an exception. None leaves this file.
namespace srt {
namespace {

using json::TreeBuilder;
using YAML::Mark;

[[noreturn]] void refuse(const Mark& mark, const std::string& message) { throw YAML::ParserException(mark, message); }

constexpr const char* alias_advice =
    "put quotes around a value that starts with *, as in \"*.example.com\"; "
    "an alias needs an anchor of its name above it";

constexpr std::size_t max_expanded_values = 1'000'000;
constexpr std::size_t max_expanded_bytes = 16 * mib;

// yaml-cpp may queue every token of a `[...]` or `{...}` before its first event, at a hundred bytes each. This hands it
// the text in pieces, and stops it when it has read too far without an event.
class Feed : public std::streambuf {
 public:
  explicit Feed(std::string_view text) : rest_(text) {}

  void note_event() {
    brackets_ = 0;
    indicators_ = 0;
  }

 private:
  static constexpr std::size_t piece_size = 4 * kib;
  static constexpr std::ptrdiff_t max_brackets = 16'384;  // Leaves room for the pieces read ahead.
  static constexpr std::size_t max_indicators = 1'000'000;

  int_type underflow() override {
    if (rest_.empty()) return traits_type::eof();
    piece_ = rest_.substr(0, piece_size);
    rest_.remove_prefix(piece_.size());
    for (const char c : piece_) count(c);
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return traits_type::to_int_type(piece_.front());
  }

  void count(char c) {
    if (c == '\n') ++at_.line;
    if (c == ']' || c == '}') --brackets_;
    if ((c == '[' || c == '{') && ++brackets_ > max_brackets) refuse(at_, TreeBuilder::too_deep());
    if (std::string_view("[]{},:?\"'&*!#").contains(c) && ++indicators_ > max_indicators) {
      refuse(at_, "too much punctuation in one value; write a long list with one item to a line, or use JSON");
    }
  }

  std::string_view rest_;
  std::string piece_;
  Mark at_;
  std::ptrdiff_t brackets_ = 0;
  std::size_t indicators_ = 0;
};

// YAML takes these as part of the value, so an entry of a deny list would silently match nothing.
bool is_typeset(std::string_view text) {
  const auto leads = [&](std::string_view mark) { return text.starts_with(mark); };
  return text.ends_with("\u00a0") || std::ranges::any_of(std::array{"\u00a0", "\u2018", "\u201c", "\u201e"}, leads);
}

json::Value plain_scalar(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  const bool may_be_number = !text.empty() && is_digit(text.back()) && std::ranges::count(text, '.') <= 1 &&
                             text.find_first_not_of("0123456789+-.eE") == std::string::npos;
  return may_be_number ? json::parse(text).value_or(text) : text;
}

// What the parser found next. An untagged value has the tag `!` if it is quoted, and else `?`.
struct YamlEvent {
  enum class Kind : std::uint8_t { null, scalar, list, map, end, alias };

  Kind kind;
  std::string tag = "?";
  std::string text;
  YAML::anchor_t target = YAML::NullAnchor;  // Of an alias.
};

// The events of each value that has an anchor, kept so that an alias can repeat them.
class Recording {
 public:
  void note(const YamlEvent& event, YAML::anchor_t anchor) {
    using enum YamlEvent::Kind;
    if (anchor != YAML::NullAnchor) unfinished_.push_back({anchor, events_.size(), depth_});
    if (event.kind == list || event.kind == map) ++depth_;
    if (event.kind == end) --depth_;
    if (unfinished_.empty()) return;
    events_.push_back(event);
    if (const Unfinished last = unfinished_.back(); last.depth == depth_) {
      finished_[last.anchor] = {last.start, events_.size() - last.start};
      unfinished_.pop_back();
    }
  }

  // Valid until the next note().
  std::span<const YamlEvent> expand(const Mark& mark, YAML::anchor_t anchor) {
    const auto found = finished_.find(anchor);
    if (found == finished_.end()) refuse(mark, "an alias may not stand inside the value that it names");
    const auto events = std::span(events_).subspan(found->second.first, found->second.second);
    for (const YamlEvent& event : events) {
      values_ += event.kind != YamlEvent::Kind::end ? 1 : 0;
      bytes_ += event.text.size();
    }
    if (values_ > max_expanded_values || bytes_ > max_expanded_bytes) {
      refuse(mark, fmt::format("aliases expand to more than the limit of {} keys and values, or {} bytes",
                               max_expanded_values, max_expanded_bytes));
    }
    return events;
  }

 private:
  struct Unfinished {
    YAML::anchor_t anchor;
    std::size_t start, depth;
  };

  std::vector<YamlEvent> events_;
  std::vector<Unfinished> unfinished_;
  std::map<YAML::anchor_t, std::pair<std::size_t, std::size_t>> finished_;  // The first event, and how many.
  std::size_t depth_ = 0;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

class Builder : public YAML::EventHandler {
 public:
  explicit Builder(std::string_view text) : feed_(text) {}

  std::expected<json::Value, json::SyntaxError> run() {
    try {
      std::istream stream(&feed_);
      YAML::Parser parser(stream);
      // Never a loop: on some input the parser finds empty documents for ever.
      if (parser.HandleNextDocument(*this)) parser.HandleNextDocument(*this);
      json::Value document = tree_.take_result();
      apply_merge_keys(document);
      return document;
    } catch (const YAML::Exception& error) {
      return std::unexpected(json::SyntaxError{line_of(error.mark), tree_.dotted_key(), error.msg});
    }
  }

  [[nodiscard]] std::size_t line_of_last_scalar() const { return line_of(last_scalar_); }

 private:
  using Kind = YamlEvent::Kind;

  static std::size_t line_of(const Mark& mark) { return std::max(mark.line, 0) + 1; }

  void OnDocumentStart(const Mark& mark) override {
    if (std::exchange(started_, true)) refuse(mark, "the file goes on after the end of its one YAML document");
  }
  void OnDocumentEnd() override {}

  void OnAlias(const Mark& mark, YAML::anchor_t target) override {
    take(mark, {.kind = Kind::alias, .target = target});
  }
  void OnNull(const Mark& mark, YAML::anchor_t anchor) override { take(mark, {Kind::null}, anchor); }

  void OnScalar(const Mark& mark, const std::string& tag, YAML::anchor_t anchor, const std::string& text) override {
    last_scalar_ = mark;
    if (!is_utf8(text)) refuse(mark, "write \\N as \\u0085 and \\_ as \\u00a0");  // yaml-cpp makes them Latin-1.
    if (tag == "?" && is_typeset(text)) refuse(mark, "a typographic character stands where YAML needs a plain one");
    take(mark, {Kind::scalar, tag == "tag:yaml.org,2002:str" ? "!" : tag, text}, anchor);
  }

  void OnSequenceStart(const Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    take(mark, {Kind::list, tag}, anchor);
  }
  void OnMapStart(const Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    take(mark, {Kind::map, tag}, anchor);
  }
  void OnSequenceEnd() override { take({}, {Kind::end}); }
  void OnMapEnd() override { take({}, {Kind::end}); }

  void take(const Mark& mark, const YamlEvent& event, YAML::anchor_t anchor = YAML::NullAnchor) {
    if (event.kind != Kind::end) feed_.note_event();
    build(mark, event);
    recording_.note(event, anchor);
  }

  void build(const Mark& mark, const YamlEvent& event) {
    if (event.kind == Kind::alias) {
      for (const YamlEvent& repeated : recording_.expand(mark, event.target)) build(mark, repeated);
    } else if (event.kind == Kind::end) {
      tree_.close();
      lists_merges_.pop_back();
    } else if (tree_.wants_key()) {
      set_key(mark, event);
    } else {
      add_value(mark, event);
    }
  }

  void set_key(const Mark& mark, const YamlEvent& event) {
    if (event.kind != Kind::scalar) {
      refuse(mark, R"(a key must be a string; put quotes around a value such as "[::1]:443" or "~")");
    }
    if (!tree_.set_key(event.text)) refuse(mark, TreeBuilder::repeated_key);
    follows_merge_key_ = event.text == merge_key;
  }

  void add_value(const Mark& mark, const YamlEvent& event) {
    if (event.tag != "?" && event.tag != "!") {
      refuse(mark, "put quotes around a value that starts with !; tags are not accepted");
    }
    const bool lists_merges = follows_merge_key_ && event.kind == Kind::list;
    const bool is_merged = std::exchange(follows_merge_key_, false) || lists_merges_.back();
    if (is_merged && !lists_merges && event.kind != Kind::map) {
      refuse(mark, "only an object can be merged, or a list of objects, as in <<: [*first, *second]");
    }
    if (event.kind == Kind::null) return tree_.add({});
    if (event.kind == Kind::scalar) return tree_.add(event.tag == "?" ? plain_scalar(event.text) : event.text);
    if (!tree_.open(event.kind == Kind::list ? json::Value(json::Array{}) : json::Object{})) {
      refuse(mark, TreeBuilder::too_deep());
    }
    lists_merges_.push_back(lists_merges);
  }

  Feed feed_;
  TreeBuilder tree_;
  Recording recording_;
  std::vector<bool> lists_merges_ = {false};  // For the document and each open level: whether it is the list of a <<.
  bool follows_merge_key_ = false;
  Mark last_scalar_;
  bool started_ = false;
};

// yaml-cpp's message in terms that help, and without the input that some of its messages quote.
std::string reworded(const std::string& message) {
  namespace said = YAML::ErrorMsg;
  if (message.starts_with(said::UNKNOWN_ANCHOR) || message == said::ALIAS_NOT_FOUND || message == said::CHAR_IN_ALIAS) {
    return alias_advice;
  }
  if (message.starts_with(said::INVALID_ESCAPE) || message.starts_with(said::INVALID_UNICODE) ||
      message == said::INVALID_HEX) {
    return "invalid escape; use / in paths, or single quotes, between which a backslash stands for itself";
  }
  if (message.starts_with(said::YAML_VERSION)) return "invalid %YAML directive";
  if (message == said::END_OF_MAP || message == said::END_OF_SEQ || message == said::BLOCK_ENTRY) {
    return "this does not line up with the lines above; check the indentation, and for text after a closing quote";
  }
  if (message == said::MAP_VALUE) return "no key can start here; check the indentation and the colon of the line above";
  if (message == said::END_OF_SEQ_FLOW) return "a comma or a ] is missing, here or above";
  if (message == said::END_OF_MAP_FLOW) return "a comma or a } is missing, here or above";
  if (message == said::UNKNOWN_TOKEN) return "text that starts with this character needs quotes";
  return message;
}

}  // namespace

std::expected<json::Value, json::SyntaxError> parse_yaml(std::string_view text) {
  // JSON is YAML too, but yaml-cpp is slow at it and refuses its surrogate pairs.
  if (auto value = json::parse(text)) return value;

  // yaml-cpp lets an open quote run to the end of the input, but not past an end-of-document mark.
  const std::string lines = std::string(text) + (text.ends_with('\n') ? "" : "\n");
  auto value = Builder(lines + "...\n").run();
  if (value) return value;

  json::SyntaxError& error = value.error();
  error.line = std::min<std::size_t>(error.line, std::ranges::count(lines, '\n'));
  if (error.message == YAML::ErrorMsg::DOC_IN_SCALAR) {
    Builder unmarked(lines);
    std::ignore = unmarked.run();
    error.line = unmarked.line_of_last_scalar();
    error.message = "a quote is never closed";
  }
  error.message = reworded(error.message);
  return value;
}

}  // namespace srt
