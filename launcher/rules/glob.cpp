#include "launcher/rules/glob.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt::launcher {
namespace {

using Ranges = std::vector<std::pair<char32_t, char32_t>>;

constexpr auto not_computed = std::numeric_limits<GlobSet::State>::max();
constexpr char32_t first_stray_byte = 0x110000;  // Names are bytes; those that are not UTF-8 follow Unicode.
constexpr char32_t last_character = first_stray_byte + 0xff;

char32_t take_character(std::string_view& text) {
  const auto byte = static_cast<unsigned char>(text.front());
  return take_code_point(text).value_or(first_stray_byte + byte);
}

// Removes a set such as `[a-c_]` from the front of `text`, if one is there.
std::optional<Ranges> take_set(std::string_view& text) {
  if (!text.starts_with('[')) return std::nullopt;
  const std::size_t end = text.find_first_of("]/");
  if (end == 1 || end == std::string_view::npos || text[end] == '/') return std::nullopt;
  Ranges ranges;
  for (std::string_view members = text.substr(1, end - 1); !members.empty();) {
    const char32_t low = take_character(members);
    char32_t high = low;
    if (members.size() > 1 && members.front() == '-') {
      members.remove_prefix(1);
      high = take_character(members);
    }
    if (high < low) return std::nullopt;
    ranges.emplace_back(low, high);
  }
  text.remove_prefix(end + 1);
  return ranges;
}

Ranges without_slash(const Ranges& ranges) {
  Ranges rest;
  for (const auto& [low, high] : ranges) {
    if (low < '/') rest.emplace_back(low, std::min<char32_t>(high, '/' - 1));
    if (high > '/') rest.emplace_back(std::max<char32_t>(low, '/' + 1), high);
  }
  return rest;
}

// Removes a set, a `?` or a plain character from the front of `text`.
Ranges take_one_of(std::string_view& text, GlobSet::Case letter_case) {
  if (const auto set = take_set(text)) return without_slash(*set);
  const char first = text.front();
  const char32_t character = take_character(text);
  if (first == '?') return without_slash({{1, last_character}});
  Ranges ranges{{character, character}};
  if (letter_case == GlobSet::Case::any && is_lower(first)) {
    ranges.emplace_back(character - 'a' + 'A', character - 'a' + 'A');
  }
  return ranges;
}

std::string with_parents_marked(std::string_view pattern) {
  std::string marked;
  for (const std::string_view name : split(pattern, '/')) marked.append(name == ".." ? GlobSet::up : name).append("/");
  marked.pop_back();
  return marked;
}

}  // namespace

bool has_wildcard(std::string_view name) {
  for (; !name.empty(); name.remove_prefix(1)) {
    if (name.front() == '*' || name.front() == '?' || take_set(name)) return true;
  }
  return false;
}

GlobSet::GlobSet() { intern({}); }

GlobSet::State GlobSet::add(std::string_view pattern, Tags tags, Case letter_case, std::string_view prefix) {
  using enum Token::Type;
  const auto first = static_cast<std::uint32_t>(tokens_.size());
  while (!prefix.empty()) {
    const char32_t character = take_character(prefix);
    tokens_.push_back({one_of, tags, {{character, character}}});
  }
  const std::string marked = with_parents_marked(pattern);
  for (pattern = marked; !pattern.empty();) {
    const std::size_t stars = std::min(pattern.find_first_not_of('*'), pattern.size());
    pattern.remove_prefix(stars);
    if (stars > 1 && pattern.starts_with('/')) tokens_.push_back({maybe_directories, tags});
    if (stars > 0) {
      tokens_.push_back({stars == 1 ? within_name : across_names, tags});
    } else {
      tokens_.push_back({one_of, tags, take_one_of(pattern, letter_case)});
    }
  }
  ends_.push_back(static_cast<std::uint32_t>(tokens_.size()));
  tokens_.push_back({end, tags});
  Positions positions;
  reach(positions, first);
  return intern(std::move(positions));
}

GlobSet::State GlobSet::after(State state, std::string_view text) {
  while (!text.empty() && state != dead) {
    const auto byte = static_cast<unsigned char>(text.front());
    if (byte >= nodes_[state].next.size()) {
      state = step(state, take_character(text));
      continue;
    }
    if (nodes_[state].next[byte] == not_computed) {
      const State next = step(state, byte);
      nodes_[state].next[byte] = next;
    }
    state = nodes_[state].next[byte];
    text.remove_prefix(1);
  }
  return state;
}

GlobSet::State GlobSet::any_of(std::span<const State> states) {
  Positions positions;
  for (const State state : states) std::ranges::copy(nodes_[state].positions, std::back_inserter(positions));
  return intern(std::move(positions));
}

GlobSet::State GlobSet::only(State state, Tags tags) {
  Positions positions = nodes_[state].positions;
  std::erase_if(positions, [&](std::uint32_t position) { return (tokens_[position].tags & tags) == 0; });
  return intern(std::move(positions));
}

std::size_t GlobSet::pattern_with(State state, Tags tag) const {
  const bool has_matched = (matched(state) & tag) != 0;
  const auto position = std::ranges::find_if(nodes_[state].positions, [&](std::uint32_t each) {
    return (tokens_[each].tags & tag) != 0 && (tokens_[each].type == Token::Type::end) == has_matched;
  });
  return std::ranges::lower_bound(ends_, *position) - ends_.begin();
}

GlobSet::State GlobSet::step(State state, char32_t character) {
  const auto holds = [&](const auto& range) { return range.first <= character && character <= range.second; };
  Positions next;
  for (const std::uint32_t position : nodes_[state].positions) {
    const Token& token = tokens_[position];
    const bool is_run =
        token.type == Token::Type::across_names || (token.type == Token::Type::within_name && character != '/');
    if (is_run && character != up.front()) {
      reach(next, position);
    } else if (std::ranges::any_of(token.ranges, holds)) {
      reach(next, position + 1);
    }
  }
  return intern(std::move(next));
}

// Adds `position` and those that follow from it without reading anything.
void GlobSet::reach(Positions& positions, std::uint32_t position) const {
  for (;;) {
    const Token::Type type = tokens_[position].type;
    if (type == Token::Type::maybe_directories) {
      positions.insert(positions.end(), {position + 1, position + 2});
      position += 3;
      continue;
    }
    positions.push_back(position++);
    if (type == Token::Type::one_of || type == Token::Type::end) return;
  }
}

GlobSet::State GlobSet::intern(Positions positions) {
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  const auto [known, is_new] = states_.try_emplace(positions, static_cast<State>(nodes_.size()));
  if (is_new) {
    Node& node = nodes_.emplace_back(Node{std::move(positions)});
    node.next.fill(not_computed);
    for (const std::uint32_t position : node.positions) {
      const Token& token = tokens_[position];
      (token.type == Token::Type::end ? node.matched : node.pending) |= token.tags;
    }
  }
  return known->second;
}

}  // namespace srt::launcher
