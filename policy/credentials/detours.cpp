#include "policy/credentials/detours.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace srt {
namespace {

constexpr std::size_t no_longer_chance = 16;  // Bytes of an entry, or blanks in a row.
constexpr std::size_t bytes_in_a_step = 32;   // To read so many, or to copy as many breaks, costs about as much.

constexpr std::array<std::uint8_t, 256> table_of(bool (*holds_for)(char)) {
  std::array<std::uint8_t, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) table[byte] = holds_for(static_cast<char>(byte)) ? 1 : 0;
  return table;
}

// Among occurrences that are otherwise alike, so that the choice does not depend on how the text was split.
bool has_better_breaks(const Occurrence& one, const Occurrence& other) {
  return one.breaks.size() != other.breaks.size() ? one.breaks.size() < other.breaks.size() : one.breaks < other.breaks;
}

}  // namespace

void Scan::consider(const Occurrence& match) {
  const auto rank = [](const Occurrence& each) {
    return std::tuple(each.start, SIZE_MAX - each.size, each.breaks.size(), each.entry);
  };
  if (!best || rank(match) < rank(*best) || (rank(match) == rank(*best) && has_better_breaks(match, *best)))
    best = match;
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

// An entry that begins with white space takes no detour. It is found without that.
void Detours::branch(Scan& scan, std::size_t at, Dictionary::State state) {
  const auto leave = [&](std::size_t depth) {
    scan.pay(1);
    if (is_white(scan.text[at - depth])) return;
    step(scan, {.match = {.start = at - depth, .size = depth}, .state = state, .is_literal = true});
    follow(scan);
  };
  for (; state != 0; state = dictionary_->fallback(state)) leave(dictionary_->depth(state));
  leave(0);
}

void Detours::resume(Scan& scan) {
  earliest_start_ = SIZE_MAX;
  std::vector<Path> paths = std::exchange(waiting_, {});
  std::ranges::sort(paths, {}, [](const Path& path) { return path.match.start; });
  for (Path& path : paths) {
    if (!active_.empty() && active_.front().match.start != path.match.start) follow(scan);
    add(std::move(path));
  }
  follow(scan);
}

// They have one start. The shortest goes first, so that readings which come to the same place can be merged.
void Detours::follow(Scan& scan) {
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
  const auto [escapes, bytes_read] = rest.empty() ? Escapes() : read_escapes(rest, scan.is_whole);
  scan.pay(bytes_read / bytes_in_a_step);
  if (!escapes) {
    if (scan.is_whole) return;
    earliest_start_ = std::min(earliest_start_, path.match.start);
    return waiting_.push_back(std::move(path));
  }

  const auto overtakes = [&](const Unescaped& escape) { return is_overtaken(scan, path, escape); };
  if (std::ranges::any_of(*escapes, overtakes)) return;

  moves_.clear();
  for (const Unescaped& escape : *escapes) find_moves(path, escape, /*is_followed=*/true);
  find_moves(path, {{rest.front()}, 1}, /*is_followed=*/!path.is_literal);
  if (moves_.empty()) return;
  for (const Move& move : moves_ | std::views::drop(1)) {
    scan.pay(path.match.breaks.size() / bytes_in_a_step);
    make(scan, path, move);
  }
  make(scan, std::move(path), moves_.front());
}

// In a long run of `%20`, each `0` may begin an entry, and to follow them all would cost the square of its length.
bool Detours::is_overtaken(const Scan& scan, const Path& path, const Unescaped& escape) {
  const Occurrence& match = path.match;
  if (path.gap.size() < no_longer_chance || escape.size == 0 || !is_white(escape.plain.front())) return false;
  const std::string_view text = std::string_view(scan.text).substr(match.start);
  return match.breaks.size() == 1 &&
         text.substr(match.size, escape.size).ends_with(text.substr(0, match.breaks[0].begin));
}

void Detours::find_moves(const Path& path, const Unescaped& reading, bool is_followed) {
  if (reading.size == 0) return;
  Gap gap = path.gap;
  const bool fits_gap = gap.try_to_add(reading.plain.front(), dictionary_->depth(path.state) >= no_longer_chance);
  if (fits_gap && may_have_gap(path.state)) moves_.push_back({path.state, reading.size, gap});
  // An entry's own white space comes before a gap, or each way to share out a run of it would be a reading.
  if (!is_followed || (fits_gap && (!path.gap.empty() || path.state == 0))) return;
  Dictionary::State state = path.state;
  const auto leads_on = [&](char byte) { return (state = dictionary_->child(state, byte)) != 0; };
  if (std::ranges::all_of(reading.plain, leads_on)) moves_.push_back({state, reading.size});
}

// An entry that is whole does not wait for white space that a longer one ends with.
bool Detours::may_have_gap(Dictionary::State state) const {
  const auto may_follow_gap = [&](char byte) {
    return !is_white(byte) || (byte == '\n' && dictionary_->entry_at(state) == nullptr);
  };
  return state != 0 && dictionary_->goes_on_with(state, may_follow_gap);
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
  if (dictionary_->goes_on(move.state)) add({std::move(match), move.state, move.gap});
}

void Detours::add(Path path) {
  const auto place = [](const Path& each) {
    return std::tuple(each.match.size, each.state, each.gap, each.is_literal);
  };
  const auto twin = std::ranges::find(active_, place(path), place);
  if (twin == active_.end()) return active_.push_back(std::move(path));
  if (has_better_breaks(path.match, twin->match)) *twin = std::move(path);
}

std::size_t Detours::deepest(const Scan& scan) const {
  std::size_t depth = 0;
  for (const auto& [match, state, gap, is_literal] : waiting_)
    depth = std::max(depth, dictionary_->depth(state) + (match.start + match.size < scan.text.size() ? 1 : 0));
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
