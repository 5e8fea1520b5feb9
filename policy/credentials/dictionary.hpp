#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace srt {

// Texts to find, and what to put in their place. All are looked for in one pass (Aho and Corasick).
class Dictionary {
 public:
  struct Entry {
    std::string from;
    std::string to;
    bool is_variant = false;  // Another way to write an earlier entry.
    std::string name;         // Of the credential that it puts in, if it does.
  };

  using State = std::uint32_t;  // Stands for a prefix of some entry; 0 for the empty one.

  // Of two entries with the same `from`, the first counts.
  explicit Dictionary(std::vector<Entry> entries);

  [[nodiscard]] bool has_equal_lengths() const { return equal_lengths_; }  // In each entry but the variants.
  [[nodiscard]] std::size_t longest() const { return longest_; }           // Of the texts to find.
  [[nodiscard]] std::size_t shortest() const { return shortest_; }

  // 0 if no entry goes on in that way.
  [[nodiscard]] State child(State state, char byte) const;
  // The longest proper suffix that is also a state.
  [[nodiscard]] State fallback(State state) const { return nodes_[state].fallback; }
  // The longest suffix that is a state, with that byte added.
  [[nodiscard]] State advance(State state, char byte) const;
  [[nodiscard]] std::size_t depth(State state) const { return nodes_[state].depth; }
  // The longest one that ends there, or null.
  [[nodiscard]] const Entry* entry_at(State state) const {
    return nodes_[state].entry == none ? nullptr : &entries_[nodes_[state].entry];
  }
  [[nodiscard]] bool goes_on(State state) const { return nodes_[state].first_child != 0; }
  [[nodiscard]] bool goes_on_with(State state, auto is_such_a_byte) const {
    State found = nodes_[state].first_child;
    while (found != 0 && !is_such_a_byte(nodes_[found].byte)) found = nodes_[found].next_sibling;
    return found != 0;
  }
  [[nodiscard]] bool begins_with(char byte) const { return first_step_[static_cast<unsigned char>(byte)] != 0; }
  // How many bytes at the front of `text` certainly begin no entry, and are not the first of a pair that `stops`.
  [[nodiscard]] std::size_t idle_bytes(std::string_view text, auto stops) const {
    const auto* found = std::ranges::adjacent_find(text, [&](char one, char two) {
      return (first_pairs_[low_bits(one)] >> low_bits(two)) % 2 == 1 || stops(one, two);
    });
    return found != text.end() || text.empty() ? found - text.begin() : text.size() - 1;
  }
  [[nodiscard]] std::size_t idle_bytes(std::string_view text) const {
    return idle_bytes(text, [](char, char) { return false; });
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Node {
    State first_child = 0;
    State next_sibling = 0;
    State fallback = 0;
    std::uint32_t entry = none;
    std::uint32_t depth = 0;
    char byte = 0;
  };

  static constexpr unsigned low_bits(char byte) { return static_cast<unsigned char>(byte) % 64U; }

  void insert(std::uint32_t entry);
  void link_fallbacks();

  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
  std::array<State, 256> first_step_{};
  std::array<std::uint64_t, 64> first_pairs_{};  // A bit for the low six bits of the first two bytes of each entry.
  std::size_t shortest_ = SIZE_MAX;
  std::size_t longest_ = 0;
  bool equal_lengths_ = true;
};

}  // namespace srt
