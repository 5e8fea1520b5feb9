#include "ctl/settings_edit.hpp"

#include <algorithm>
#include <array>

#include "policy/settings/encoding.hpp"
#include "policy/settings/load.hpp"

namespace srt::ctl {
namespace {

constexpr std::size_t max_places_tried = 16;
constexpr auto nowhere = std::string_view::npos;

// Guesses at where and how to insert an entry, in JSON and in either style of YAML. The parser says which is right.
class Guesses {
 public:
  explicit Guesses(std::string_view text) : text_(text), line_end_(text.contains("\r\n") ? "\r\n" : "\n") {}

  void in_list(std::string_view key, const std::string& item) {
    for (const std::size_t at : places_of(key)) {
      after_bracket(text_.find('[', at), item);
      on_next_line(at, "- " + item);
    }
  }

  void in_object(std::string_view key, std::string_view name, const std::string& value) {
    for (const std::size_t at : places_of(key)) {
      after_bracket(text_.find('{', at), fmt::format("\"{}\": {}", name, value));
      on_next_line(at, fmt::format("{}: {}", name, value));
    }
  }

  void at_top(std::string_view name, const std::string& value) {
    after_bracket(text_.find('{'), fmt::format("\"{}\": {}", name, value));
    insert(text_.size(), fmt::format("{}{}: {}{}", text_.ends_with('\n') ? "" : line_end_, name, value, line_end_));
  }

  [[nodiscard]] std::vector<std::string> texts() const {
    std::vector<std::string> all;
    all.reserve(insertions_.size());
    for (const auto& [at, addition] : insertions_) all.push_back(std::string(text_).insert(at, addition));
    return all;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> places_of(std::string_view key) const {
    std::vector<std::size_t> places;
    for (std::size_t at = text_.find(key); at != nowhere && places.size() < max_places_tried;
         at = text_.find(key, at + 1))
      places.push_back(at);
    return places;
  }

  void after_bracket(std::size_t bracket, const std::string& item) {
    if (bracket == nowhere) return;
    const std::size_t next = std::min(text_.find_first_not_of(" \t\r\n", bracket + 1), text_.size() - 1);
    const std::string_view gap = text_.substr(bracket + 1, next - bracket - 1);
    const bool is_empty = text_[next] == ']' || text_[next] == '}';
    insert(bracket + 1, is_empty ? item : fmt::format("{}{},{}", gap, item, gap.empty() ? " " : ""));
  }

  // Indented as the next line that is neither blank nor a comment.
  void on_next_line(std::size_t at, const std::string& line) {
    for (std::size_t end = text_.find('\n', at); end != nowhere; end = text_.find('\n', end + 1)) {
      const std::size_t first = text_.find_first_not_of(' ', end + 1);
      if (first == nowhere || std::string_view("#\r\n").contains(text_[first])) continue;
      return insert(text_.find('\n', at) + 1,
                    fmt::format("{}{}{}", std::string(first - end - 1, ' '), line, line_end_));
    }
  }

  void insert(std::size_t at, std::string addition) { insertions_.emplace_back(at, std::move(addition)); }

  std::string_view text_;
  std::string_view line_end_;
  std::vector<std::pair<std::size_t, std::string>> insertions_;
};

// Sorts the keys on the way to the list, whose order says nothing, and makes those that are missing.
json::Array* allowed_domains_in(json::Value& document) {
  json::Value* value = &document;
  for (const auto& [key, empty] :
       {std::pair<std::string, json::Value>("network", json::Object()), {"allowedDomains", json::Array()}}) {
    auto* members = value->get<json::Object>();
    if (members == nullptr) return nullptr;
    value->find_or_add(key, empty);
    std::ranges::sort(*members, {}, &json::Member::key);
    value = value->find(key);
  }
  return value->get<json::Array>();
}

}  // namespace

Result<std::string> with_allowed_domain(std::string_view bytes, std::string_view file_name, const std::string& host) {
  auto wanted = parse_document(bytes, file_name);
  if (!wanted) return failure_of(wanted);
  json::Array* list = allowed_domains_in(*wanted);
  if (list == nullptr) return fail("network.allowedDomains is no list");
  const std::string item = json::to_text(host);
  if (std::ranges::count(*list, item, json::to_text) > 0) return std::string(bytes);
  list->emplace(list->begin(), host);

  const std::string text = as_utf8(bytes).value_or("");  // It has been read once.
  Guesses guesses(text);
  guesses.in_list("allowedDomains", item);
  guesses.in_object("network", "allowedDomains", fmt::format("[{}]", item));
  guesses.at_top("network", fmt::format("{{\"allowedDomains\": [{}]}}", item));
  for (std::string& guess : guesses.texts()) {
    auto found = parse_document(guess, file_name);
    if (found && allowed_domains_in(*found) != nullptr && json::to_text(*found) == json::to_text(*wanted))
      return std::move(guess);
  }
  return fail("its allowedDomains is an alias or has one, so add it by hand");
}

}  // namespace srt::ctl
