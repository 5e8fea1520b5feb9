#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/credentials/dictionary.hpp"
#include "policy/credentials/escapes.hpp"

namespace srt {

// Where a text spells an entry, or the start of one.
struct Occurrence {
  // A gap in it, counted from its start.
  struct Break {
    std::size_t begin;
    std::size_t end;
    std::size_t depth;  // How much of the entry comes before it.

    auto operator<=>(const Break&) const = default;
  };

  std::size_t start = 0;
  std::size_t size = 0;
  const Dictionary::Entry* entry = nullptr;
  std::vector<Break> breaks;
};

// The scan of a text, as far as it has come.
struct Scan {
  // Keeps the leftmost, then the longest.
  void consider(const Occurrence& match);
  void pay(std::size_t steps) { credit -= static_cast<std::int64_t>(steps); }
  [[nodiscard]] bool is_overdrawn() const { return credit < 0; }

  std::string text;
  bool is_whole = false;
  std::optional<Occurrence> best;  // Found, though a better one may be under way.
  std::int64_t credit = 0;         // Steps that it may yet take, beyond one for each byte.
};

// Follows the entries that leave the literal text, by an escape or across a gap. What looks like an escape may be none:
// a secret may hold it, or a client may have put its start before the secret. So every reading is followed.
class Detours {
 public:
  explicit Detours(const Dictionary& dictionary) : dictionary_(&dictionary) {}

  [[nodiscard]] static constexpr bool may_leave_at(char byte) { return begins_escape(byte) || is_white(byte); }
  // How many bytes at the front of `text` certainly begin no entry, in any spelling.
  [[nodiscard]] std::size_t idle_bytes(std::string_view text) const;

  // Follows those that leave at `at`, where the literal text has led to `state`.
  void branch(Scan& scan, std::size_t at, Dictionary::State state);
  // Follows those that had reached the end of the text.
  void resume(Scan& scan);

  // Of those that wait for more text.
  [[nodiscard]] std::size_t earliest_start() const { return earliest_start_; }
  [[nodiscard]] std::size_t deepest(const Scan& scan) const;  // Part of an escape counts as one.

  void clear();
  void forget_text(std::size_t size);

 private:
  struct Path {
    Occurrence match;
    Dictionary::State state = 0;
    Gap gap;                  // That it is in.
    bool is_literal = false;  // So far. The literal reading is then not for us to follow.
  };

  struct Move {
    Dictionary::State state;
    std::size_t size;
    Gap gap;
  };

  void follow(Scan& scan);
  void step(Scan& scan, Path path);
  [[nodiscard]] static bool is_overtaken(const Scan& scan, const Path& path, const Unescaped& escape);
  void find_moves(const Path& path, const Unescaped& reading, bool is_followed);
  [[nodiscard]] bool may_have_gap(Dictionary::State state) const;
  void make(Scan& scan, Path path, const Move& move);
  void add(Path path);

  const Dictionary* dictionary_;
  std::vector<Move> moves_;
  std::vector<Path> active_;
  std::vector<Path> waiting_;
  std::size_t earliest_start_ = SIZE_MAX;
};

}  // namespace srt
