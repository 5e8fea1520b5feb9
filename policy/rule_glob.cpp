#include "policy/rule_glob.hpp"

#include <algorithm>

#include "base/utf8.hpp"
#include "policy/letter_case.hpp"
#include "policy/percent.hpp"

namespace srt {
namespace {

char32_t take_character(std::string_view& text) { return take_code_point(text).value_or(replacement_character); }

// The size of the `[...]` that `pattern` starts with, or 0. An empty or open one is plain text.
std::size_t class_size(std::string_view pattern) {
  const auto close = pattern.starts_with('[') ? pattern.find(']') : std::string_view::npos;
  return close == std::string_view::npos || close == 1 ? 0 : close + 1;
}

}  // namespace

RuleGlob::RuleGlob(std::string_view pattern, Reading reading) : broad_(reading == Reading::broad) {
  for (auto rest = pattern; !rest.empty();) {
    if (rest.starts_with('*')) {
      const auto before = pattern.substr(0, pattern.size() - rest.size());
      add_stars(rest, before.empty() || before.ends_with('/'));
    } else if (rest.starts_with('?')) {
      steps_.push_back({Step::Kind::one, broad_, {}});
      rest.remove_prefix(1);
    } else if (const auto size = class_size(rest); size != 0) {
      add_class(percent_decoded(rest.substr(1, size - 2)));
      rest.remove_prefix(size);
    } else {
      const auto plain = rest.substr(0, rest.find_first_of("*?[", 1));
      add_plain(percent_decoded(plain));
      rest.remove_prefix(plain.size());
    }
  }
}

void RuleGlob::add_plain(std::string_view text) {
  while (!text.empty()) {
    const char32_t character = take_folded(text);
    if (steps_.empty()) {
      prefix_.push_back(character);
    } else {
      steps_.push_back({Step::Kind::one, true, {{character, character}}, /*is_plain=*/true});
    }
  }
}

void RuleGlob::add_class(std::string_view members) {
  std::vector<Range> ranges;
  while (!members.empty()) {
    const char32_t from = take_character(members);
    const bool is_range = members.size() > 1 && members.starts_with('-');
    if (is_range) members.remove_prefix(1);
    const char32_t to = is_range ? take_character(members) : from;
    ranges.push_back({std::min(from, to), std::max(from, to)});
  }
  has_class_ = true;
  steps_.push_back({Step::Kind::one, broad_, std::move(ranges)});
}

void RuleGlob::add_stars(std::string_view& pattern, bool starts_segment) {
  const auto stars = std::min(pattern.size(), pattern.find_first_not_of('*'));
  pattern.remove_prefix(stars);
  if (stars > 1 && pattern.starts_with('/') && (starts_segment || broad_)) {
    steps_.push_back({Step::Kind::fork, false, {}});  // Round this run and the `/` after it.
  }
  steps_.push_back({Step::Kind::run, stars > 1 || broad_, {}});
}

std::vector<std::u32string> RuleGlob::plain_parts() const {
  std::vector<std::u32string> parts(1);
  for (const char32_t character : prefix_) parts.back() += loosely_caseless(character);
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    if (steps_[at].is_plain) parts.back() += loosely_caseless(steps_[at].ranges.front().first);
    if (!steps_[at].is_plain) parts.emplace_back();
    if (steps_[at].kind == Step::Kind::fork) at += 2;
  }
  return parts;
}

char32_t RuleGlob::fold(char32_t character) const { return broad_ ? loosely_caseless(character) : caseless(character); }

char32_t RuleGlob::take_folded(std::string_view& text) const { return fold(take_character(text)); }

bool RuleGlob::Step::takes(std::u32string_view cases) const {
  if (kind == Kind::fork || (cases.front() == '/' && !takes_slash)) return false;
  const auto holds = [&](const Range& range) {
    return std::ranges::any_of(cases, [&](char32_t each) { return range.first <= each && each <= range.last; });
  };
  return ranges.empty() || std::ranges::any_of(ranges, holds);
}

// Adds the states that are reached without a character. They all lie ahead, so one pass finds them.
void RuleGlob::spread(States& states) const {
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    if (!states[at] || steps_[at].kind == Step::Kind::one) continue;
    states[at + 1] = true;
    if (steps_[at].kind == Step::Kind::fork) states[at + 3] = true;
  }
}

// Works from the end, so that no state moves twice. Returns whether any is left.
bool RuleGlob::advance(States& states, char32_t character) const {
  // A class is kept as it was written, since folding a wide one would take long.
  const std::u32string cases = has_class_ ? cases_of(character, broad_) : std::u32string{character};
  bool alive = false;
  states.back() = false;
  for (std::size_t at = steps_.size(); at-- > 0;) {
    const bool taken = states[at] && steps_[at].takes(cases);
    states[at] = false;
    if (taken) states[steps_[at].kind == Step::Kind::run ? at : at + 1] = true;
    alive = alive || taken;
  }
  return alive;
}

bool RuleGlob::matches(std::string_view text, std::string_view boundaries) const {
  const auto may_end = [&] { return text.empty() || boundaries.contains(text.front()); };
  for (const char32_t expected : prefix_) {
    if (text.empty() || take_folded(text) != expected) return false;
  }
  if (steps_.empty()) return may_end();

  States states(steps_.size() + 1);
  states.at(0) = true;
  do {
    spread(states);
    if (states.back() && may_end()) return true;
  } while (!text.empty() && advance(states, take_folded(text)));
  return false;
}

}  // namespace srt
