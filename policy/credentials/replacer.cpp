#include "policy/credentials/replacer.hpp"

#include <utility>

namespace srt {

Dictionary::Dictionary(std::vector<Entry> entries) : entries_(std::move(entries)), nodes_(1) {
  for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) insert(entry);
  link_fallbacks();
}

void Dictionary::insert(std::uint32_t entry) {
  const auto& [from, to] = entries_[entry];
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
  keeps_length_ = keeps_length_ && from.size() == to.size();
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

std::optional<Replacer::Match> Replacer::next_match(bool last) {
  const Dictionary& dictionary = *dictionary_;
  while (scanned_ < held_.size()) {
    state_ = dictionary.advance(state_, held_[scanned_++]);
    if (state_ == 0 && !best_) continue;
    const Dictionary::Node& node = dictionary.nodes_[state_];
    if (node.entry != Dictionary::none) {
      const Dictionary::Entry& entry = dictionary.entries_[node.entry];
      const std::size_t start = scanned_ - entry.from.size();
      if (!best_ || start <= best_->start) best_ = Match{start, &entry};
    }
    const std::size_t earliest_open = scanned_ - node.depth + (node.first_child == 0 ? 1 : 0);
    if (best_ && earliest_open > best_->start) return std::exchange(best_, std::nullopt);
  }
  return last ? std::exchange(best_, std::nullopt) : std::nullopt;
}

bool Replacer::feed(std::string_view bytes, bool last, std::string& out, std::size_t limit) {
  held_ += bytes;
  std::size_t done = 0;
  while (const auto match = next_match(last)) {
    out.append(held_, done, match->start - done).append(match->entry->to);
    if (out.size() > limit) return false;
    scanned_ = done = match->start + match->entry->from.size();
    state_ = 0;
  }
  if (last) state_ = 0;
  const std::size_t settled = held_.size() - dictionary_->nodes_[state_].depth;
  out.append(held_, done, settled - done);
  held_ = held_.substr(settled);
  scanned_ = held_.size();
  if (best_) best_->start -= settled;
  return out.size() <= limit;
}

}  // namespace srt
