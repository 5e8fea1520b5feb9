#include "policy/path_index.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/utf8.hpp"
#include "policy/letter_case.hpp"

namespace srt {
namespace {

constexpr char32_t start_of_path = 0;  // No path holds it.

std::vector<std::u32string> parts_of(const PathPattern& pattern) {
  std::vector<std::u32string> parts = pattern.plain_parts();
  parts.front().insert(0, 1, start_of_path);
  std::erase(parts, U"");
  return parts;
}

}  // namespace

PathIndex::PathIndex(std::span<const Item> items) {
  std::unordered_map<std::u32string, std::size_t> uses;
  for (const Item& item : items) {
    for (std::u32string& part : parts_of(*item.pattern)) ++uses[std::move(part)];
  }
  const auto rarity = [&](const std::u32string& part) { return std::pair(uses[part], -std::ssize(part)); };
  for (const Item& item : items) entries_.push_back({std::ranges::min(parts_of(*item.pattern), {}, rarity), item.id});
  std::ranges::sort(entries_, {}, &Entry::part);
}

void PathIndex::add_candidates(const RequestPath& path, std::vector<std::size_t>& ids) const {
  if (entries_.empty()) return;
  std::u32string text(1, start_of_path);
  for (std::string_view rest = path.text(); !rest.empty();)
    text += loosely_caseless(take_code_point(rest).value_or(replacement_character));
  const std::size_t starts = entries_.back().part.front() == start_of_path ? 1 : text.size();
  std::set<const Entry*> firsts;
  for (std::size_t start = 0; start < starts; ++start) find_parts(std::u32string_view(text).substr(start), firsts);
  for (const Entry* first : firsts) {
    for (const Entry* entry = first; entry <= &entries_.back() && entry->part == first->part; ++entry)
      ids.push_back(entry->id);
  }
}

void PathIndex::find_parts(std::u32string_view text, std::set<const Entry*>& firsts) const {
  std::span<const Entry> range = entries_;
  for (std::size_t depth = 0; depth < text.size() && !range.empty(); ++depth) {
    const auto character = [&](const Entry& entry) { return entry.part[depth]; };
    if (character(range.front()) != text[depth] || character(range.back()) != text[depth])
      range = std::ranges::equal_range(range, text[depth], {}, character);
    const auto is_whole = [&](const Entry& entry) { return entry.part.size() == depth + 1; };
    if (range.empty() || !is_whole(range.front())) continue;
    firsts.insert(&range.front());
    range = {std::ranges::partition_point(range, is_whole), range.end()};
  }
}

}  // namespace srt
