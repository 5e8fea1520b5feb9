#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "policy/credentials/detours.hpp"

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

// Applies a dictionary to a stream, however it is split. Where entries overlap, the leftmost wins, then the longest.
// It holds back only what could still become a match, and never looks at what it has put in.
class Replacer {
 public:
  // Some text is scanned again: what follows a match inside the start of a longer entry, and what a detour reads.
  // Entries and a text that are made for it would cost their lengths multiplied, so each byte pays for only so many
  // steps, beyond an allowance.
  static constexpr std::size_t steps_per_byte = 32;
  static constexpr std::size_t usual_allowance = 256 * kib;

  explicit Replacer(std::shared_ptr<const Dictionary> dictionary, std::size_t allowance = usual_allowance)
      : dictionary_(std::move(dictionary)),
        allowance_(allowance),
        scan_{.credit = static_cast<std::int64_t>(allowance)} {}

  // Entries are then also found where they are escaped or wrapped. Call it before feed().
  void take_detours() { detours_.emplace(*dictionary_); }
  // From now on what is put in is fitted to the length of what it replaces.
  void keep_length() { fits_ = true; }
  void note_names_in(CredentialNames* names) { names_ = names; }
  [[nodiscard]] bool has_replaced() const { return has_replaced_; }

  // Appends to `out`; with `last`, all that was held back too. False if `out` would grow beyond `limit`, or too much
  // would be scanned again.
  [[nodiscard]] bool feed(std::string_view bytes, bool last, std::string& out, std::size_t limit);

  // Whether it holds back the end of a line for a few letters, which may well begin an entry by chance.
  [[nodiscard]] bool holds_line() const;
  // Lets those go. If more text completes the entry after all, the rest of it is replaced.
  void release_line(std::string& out);

 private:
  // Scans on until a match is certain, or the text is used up.
  [[nodiscard]] std::optional<Occurrence> next_match();
  void scan_byte();
  // Where the earliest entry begins that more text could complete.
  [[nodiscard]] std::size_t earliest_open() const;
  void pass_up_to(std::size_t end, std::string& out);
  void replace(const Occurrence& match, std::string& out);
  void forget_what_is_done();

  std::shared_ptr<const Dictionary> dictionary_;
  std::size_t allowance_;
  Scan scan_;
  std::size_t done_ = 0;     // Of its text: passed on already.
  std::size_t scanned_ = 0;  // Of its text.
  Dictionary::State state_ = 0;
  std::optional<Detours> detours_;
  CredentialNames* names_ = nullptr;
  bool fits_ = false;
  bool has_replaced_ = false;
};

}  // namespace srt
