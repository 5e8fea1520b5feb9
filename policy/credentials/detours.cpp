#include "policy/credentials/detours.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>
#include <utility>

namespace srt {
namespace {

constexpr std::array<std::uint8_t, 256> table_of(bool (*holds_for)(char)) {
  std::array<std::uint8_t, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) table[byte] = holds_for(static_cast<char>(byte)) ? 1 : 0;
  return table;
}

}  // namespace

void Scan::consider(const Occurrence& match) {
  // The rest only keeps the choice from depending on how the text was split.
  const auto rank = [](const Occurrence& each) {
    return std::tuple(each.start, SIZE_MAX - each.size, each.breaks.size(), each.entry);
  };
  if (!best || rank(match) < rank(*best)) best = match;
}

// Every byte of a text comes here, so there is no branch to mispredict.
std::size_t Detours::idle_bytes(std::string_view text) const {
  static constexpr auto escapes = table_of(begins_escape);
  static constexpr auto leaves = table_of(may_leave_at);
  return dictionary_->idle_bytes(text, [&dictionary = *dictionary_](unsigned char one, unsigned char two) {
    const int begins = dictionary.begins_with(static_cast<char>(one)) ? 1 : 0;
    return (escapes[one] | (begins & leaves[two])) != 0;
  });
}

void Detours::branch(Scan& scan, std::size_t at, Dictionary::State state) {
  const auto leave = [&](std::size_t depth) {
    follow(scan, {.match = {.start = at - depth, .size = depth}, .state = state, .is_literal = true});
  };
  for (; state != 0; state = dictionary_->fallback(state)) leave(dictionary_->depth(state));
  if (begins_escape(scan.text[at])) leave(0);
}

void Detours::resume(Scan& scan) {
  earliest_start_ = SIZE_MAX;
  for (Path& path : std::exchange(waiting_, {})) follow(scan, std::move(path));
}

// The shortest goes first, so that readings which come to the same place can be merged.
void Detours::follow(Scan& scan, Path first) {
  scan.pay(1);
  step(scan, std::move(first));
  while (!active_.empty() && !scan.is_overdrawn()) {
    scan.pay(active_.size());
    const auto shortest = std::ranges::min_element(active_, {}, [](const Path& path) { return path.match.size; });
    Path path = std::move(*shortest);
    active_.erase(shortest);
    step(scan, std::move(path));
  }
}

void Detours::step(Scan& scan, Path path) {
  const std::string_view rest = std::string_view(scan.text).substr(path.match.start + path.match.size);
  const auto escapes = rest.empty() ? std::nullopt : read_escapes(rest, scan.is_whole);
  if (!escapes) {
    if (scan.is_whole) return;
    earliest_start_ = std::min(earliest_start_, path.match.start);
    return waiting_.push_back(std::move(path));
  }

  moves_.clear();
  for (const Unescaped& escape : *escapes) find_moves(path, escape, /*is_followed=*/true);
  find_moves(path, {{rest.front()}, 1}, /*is_followed=*/!path.is_literal);
  if (moves_.empty()) return;
  for (const Move& move : moves_ | std::views::drop(1)) {
    scan.pay(path.match.breaks.size());
    make(scan, path, move);
  }
  make(scan, std::move(path), moves_.front());
}

void Detours::find_moves(const Path& path, const Unescaped& reading, bool is_followed) {
  if (reading.size == 0) return;
  Gap gap = path.gap;
  const bool fits_gap = gap.try_to_add(reading.plain.front());
  if (fits_gap && path.state != 0 && dictionary_->goes_on_with(path.state, std::not_fn(is_white)))
    moves_.push_back({path.state, reading.size, gap});
  // An entry's own white space comes before a gap, or each way to share out a run of it would be a reading.
  if (!is_followed || (fits_gap && !path.gap.empty())) return;
  Dictionary::State state = path.state;
  const auto leads_on = [&](char byte) { return (state = dictionary_->child(state, byte)) != 0; };
  if (std::ranges::all_of(reading.plain, leads_on)) moves_.push_back({state, reading.size});
}

void Detours::make(Scan& scan, Path path, const Move& move) {
  Occurrence& match = path.match;
  const std::size_t depth = dictionary_->depth(move.state);
  if (!move.gap.empty() && path.gap.empty()) match.breaks.push_back({.begin = match.size, .depth = depth});
  match.size += move.size;
  match.entry = dictionary_->entry_at(move.state);
  if (!move.gap.empty()) {
    match.breaks.back().end = match.size;
  } else if (match.entry != nullptr && match.entry->from.size() == depth) {
    scan.consider(match);
  }
  const auto is_twin = [&](const Path& other) {
    return other.match.size == match.size && other.state == move.state && other.gap == move.gap;
  };
  if (dictionary_->goes_on(move.state) && std::ranges::none_of(active_, is_twin))
    active_.push_back({std::move(match), move.state, move.gap});
}

std::size_t Detours::deepest() const {
  std::size_t depth = 0;
  for (const Path& path : waiting_) depth = std::max(depth, dictionary_->depth(path.state));
  return depth;
}

void Detours::clear() {
  waiting_.clear();
  earliest_start_ = SIZE_MAX;
}

void Detours::forget_text(std::size_t size) {
  for (Path& path : waiting_) path.match.start -= size;
  if (!waiting_.empty()) earliest_start_ -= size;
}

}  // namespace srt
