#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "policy/credentials/text_decoder.hpp"

namespace srt {

// Cut, or padded with stars.
[[nodiscard]] std::string fitted(std::string_view text, std::size_t size);

// The credentials that a request was given, each once.
class CredentialNames {
 public:
  static constexpr std::size_t max_count = 32;

  void add(std::string_view name) {
    if (!name.empty() && names_.size() < max_count && std::ranges::count(names_, name) == 0) names_.emplace_back(name);
  }
  [[nodiscard]] const std::vector<std::string>& list() const { return names_; }

 private:
  std::vector<std::string> names_;
};

// Texts to find, and what to put in their place. All are looked for in one pass (Aho and Corasick).
class Dictionary {
 public:
  struct Entry {
    std::string from;
    std::string to;
    bool is_variant = false;  // Another way to write an earlier entry.
    std::string name;         // Of the credential that it puts in, if it does.
  };

  // Of two entries with the same `from`, the first counts.
  explicit Dictionary(std::vector<Entry> entries);

  [[nodiscard]] bool has_equal_lengths() const { return equal_lengths_; }  // In each entry but the variants.
  [[nodiscard]] std::size_t longest() const { return longest_; }           // Of the texts to find.

 private:
  friend class Replacer;

  using State = std::uint32_t;  // Stands for a prefix of some entry; 0 for the empty one.
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Node {
    State first_child = 0;
    State next_sibling = 0;
    State fallback = 0;          // The longest proper suffix that is also a state.
    std::uint32_t entry = none;  // The longest one that ends here.
    std::uint32_t depth = 0;
    char byte = 0;
  };

  void insert(std::uint32_t entry);
  void link_fallbacks();
  [[nodiscard]] State child(State state, char byte) const;
  [[nodiscard]] State advance(State state, char byte) const;
  // How many bytes at the front of `text` certainly begin no entry.
  [[nodiscard]] std::size_t idle_bytes(std::string_view text) const;

  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
  std::array<State, 256> first_step_{};
  std::array<std::uint64_t, 64> first_pairs_{};  // A bit for the low six bits of the first two bytes of each entry.
  std::size_t shortest_ = SIZE_MAX;
  std::size_t longest_ = 0;
  bool equal_lengths_ = true;
};

// Applies a dictionary to a stream, however it is split. Where entries overlap, the leftmost wins, then the longest.
// It holds back only what could still become a match, and never looks at what it has put in.
class Replacer {
 public:
  // After a match inside the start of a longer entry, what followed the match is scanned again. Entries and a text that
  // are made for it would cost their lengths multiplied, so each byte pays for only a few, beyond an allowance.
  static constexpr std::size_t rescans_per_byte = 8;
  static constexpr std::size_t usual_allowance = 256 * kib;

  explicit Replacer(std::shared_ptr<const Dictionary> dictionary, std::size_t allowance = usual_allowance)
      : dictionary_(std::move(dictionary)), allowance_(allowance), credit_(allowance) {}

  // Entries are then found in what the text stands for. Call it before feed().
  void read(TextDecoder::Depth depth) { decoder_.emplace(depth); }
  // From now on what is put in is fitted to the length of what it replaces.
  void keep_length() { fits_ = true; }
  void note_names_in(CredentialNames* names) { names_ = names; }
  [[nodiscard]] bool has_replaced() const { return has_replaced_; }

  // Appends to `out`; with `last`, all that was held back too. False if `out` would grow beyond `limit`, or too much
  // would be scanned again.
  [[nodiscard]] bool feed(std::string_view bytes, bool last, std::string& out, std::size_t limit);

 private:
  struct Match {
    std::size_t start;
    const Dictionary::Entry* entry;
  };

  // Scans on until a match is certain, or held_ is used up.
  [[nodiscard]] std::optional<Match> next_match(bool last);
  // Marks held_ as done up to `end`, and returns that part as the text spelt it.
  [[nodiscard]] std::string_view take_up_to(std::size_t end);
  void pass_up_to(std::size_t end, std::string& out);
  // Puts `to` in the place of held_ up to `end`.
  void replace_up_to(std::size_t end, std::string_view to, std::string& out);
  // How much of the end of held_ must wait for more text.
  [[nodiscard]] std::size_t undecided() const;
  void forget_what_is_done();

  std::shared_ptr<const Dictionary> dictionary_;
  std::size_t allowance_;
  std::size_t credit_;  // Bytes that may yet be scanned again.
  std::string held_;
  std::size_t done_ = 0;     // Of held_: passed on already.
  std::size_t scanned_ = 0;  // Of held_.
  Dictionary::State state_ = 0;
  std::optional<Match> best_;  // Found, though a better one may be under way.
  std::optional<TextDecoder> decoder_;
  CredentialNames* names_ = nullptr;
  bool fits_ = false;
  bool has_replaced_ = false;
};

}  // namespace srt
