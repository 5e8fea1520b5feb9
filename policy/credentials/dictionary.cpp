#include "policy/credentials/dictionary.hpp"

#include <algorithm>
#include <utility>

namespace srt {

Dictionary::Dictionary(std::vector<Entry> entries) : entries_(std::move(entries)), nodes_(1) {
  for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) insert(entry);
  link_fallbacks();
}

void Dictionary::insert(std::uint32_t entry) {
  const auto& [from, to, is_variant, name] = entries_[entry];
  State state = 0;
  for (const char byte : from) {
    State next = child(state, byte);
    if (next == 0) {
      next = static_cast<State>(nodes_.size());
      nodes_.push_back({.next_sibling = nodes_[state].first_child, .depth = nodes_[state].depth + 1, .byte = byte});
      nodes_[state].first_child = next;
      if (state == 0) first_step_[static_cast<unsigned char>(byte)] = next;
    }
    state = next;
  }
  if (state == 0 || nodes_[state].entry != none) return;
  nodes_[state].entry = entry;
  first_pairs_[low_bits(from[0])] |= from.size() > 1 ? std::uint64_t{1} << low_bits(from[1]) : UINT64_MAX;
  shortest_ = std::min(shortest_, from.size());
  longest_ = std::max(longest_, from.size());
  equal_lengths_ = equal_lengths_ && (is_variant || from.size() == to.size());
}

// Breadth first, since a fallback is always shallower.
void Dictionary::link_fallbacks() {
  std::vector<State> queue = {0};
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const State parent = queue[at];
    for (State state = nodes_[parent].first_child; state != 0; state = nodes_[state].next_sibling) {
      Node& node = nodes_[state];
      node.fallback = parent == 0 ? 0 : advance(nodes_[parent].fallback, node.byte);
      if (node.entry == none) node.entry = nodes_[node.fallback].entry;
      queue.push_back(state);
    }
  }
}

Dictionary::State Dictionary::child(State state, char byte) const {
  if (state == 0) return first_step_[static_cast<unsigned char>(byte)];
  State found = nodes_[state].first_child;
  while (found != 0 && nodes_[found].byte != byte) found = nodes_[found].next_sibling;
  return found;
}

Dictionary::State Dictionary::advance(State state, char byte) const {
  while (true) {
    const State next = child(state, byte);
    if (next != 0 || state == 0) return next;
    state = nodes_[state].fallback;
  }
}

}  // namespace srt
