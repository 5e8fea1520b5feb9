#include "policy/credentials/replacer.hpp"

#include <algorithm>
#include <utility>

namespace srt {
namespace {

constexpr unsigned low_bits(char byte) { return static_cast<unsigned char>(byte) % 64U; }

}  // namespace

std::string fitted(std::string_view text, std::size_t size) {
  std::string result(text.substr(0, size));
  result.resize(size, '*');
  return result;
}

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

std::size_t Dictionary::idle_bytes(std::string_view text) const {
  const auto may_begin = [&](char one, char two) { return (first_pairs_[low_bits(one)] >> low_bits(two)) % 2 == 1; };
  const auto* found = std::ranges::adjacent_find(text, may_begin);
  return found != text.end() || text.empty() ? found - text.begin() : text.size() - 1;
}

std::optional<Replacer::Match> Replacer::next_match(bool last) {
  const Dictionary& dictionary = *dictionary_;
  while (true) {
    if (state_ == 0 && !best_) scanned_ += dictionary.idle_bytes(std::string_view(held_).substr(scanned_));
    if (scanned_ == held_.size()) break;
    state_ = dictionary.advance(state_, held_[scanned_++]);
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
  if (decoder_) {
    decoder_->feed(bytes, last, held_);
  } else {
    held_ += bytes;
  }
  credit_ = std::min(credit_ + rescans_per_byte * bytes.size(), allowance_ + rescans_per_byte * held_.size());
  while (const auto match = next_match(last)) {
    const Dictionary::Entry& entry = *match->entry;
    pass_up_to(match->start, out);
    const std::size_t let_go = std::min(done_ - match->start, entry.to.size());
    replace_up_to(match->start + entry.from.size(), std::string_view(entry.to).substr(let_go), out);
    has_replaced_ = true;
    if (names_ != nullptr) names_->add(entry.name);
    if (out.size() > limit || scanned_ - done_ > credit_) return false;
    credit_ -= scanned_ - done_;
    scanned_ = done_;
    state_ = 0;
  }
  if (last) state_ = 0;
  pass_up_to(held_.size() - undecided(), out);
  // Not for every small piece, which would copy a long held text each time.
  if (done_ >= held_.size() / 2) forget_what_is_done();
  return out.size() <= limit;
}

std::string_view Replacer::take_up_to(std::size_t end) {
  const std::size_t start = std::exchange(done_, end);
  return decoder_ ? decoder_->take(end - start) : std::string_view(held_).substr(start, end - start);
}

// A client may be waiting for a line whose last letters begin an entry by chance. So a few go, and if the next line
// completes the entry, only the rest is replaced.
std::size_t Replacer::undecided() const {
  constexpr std::size_t most_let_go = 7;
  const std::size_t begun = dictionary_->nodes_[state_].depth;
  const bool tells_little = begun <= std::min(most_let_go, dictionary_->shortest_ / 3);
  return tells_little && decoder_ && decoder_->is_in_gap() ? 0 : begun;
}

void Replacer::pass_up_to(std::size_t end, std::string& out) {
  out += take_up_to(std::max(end, done_));
  if (decoder_) out += decoder_->take_gap();
}

// Wrapped lines keep their ends, so that they still decode.
void Replacer::replace_up_to(std::size_t end, std::string_view to, std::string& out) {
  while (done_ < end) {
    const std::size_t line = decoder_ ? decoder_->until_gap(end - done_) : end - done_;
    const std::size_t size = take_up_to(done_ + line).size();
    const std::string_view part = done_ == end ? to : to.substr(0, line);
    to.remove_prefix(part.size());
    out += fits_ ? fitted(part, size) : part;
    if (decoder_) out += decoder_->take_gap();
  }
}

void Replacer::forget_what_is_done() {
  const std::size_t size = std::min<std::size_t>(done_, held_.size() - dictionary_->nodes_[state_].depth);
  held_ = held_.substr(size);
  scanned_ = held_.size();
  if (best_) best_->start -= size;
  done_ -= size;
}

}  // namespace srt
