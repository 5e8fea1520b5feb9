#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace srt {

// Maps a stream that was decoded back to its spelling, from the front.
class Alignment {
 public:
  void add_same(std::size_t count) { same_at_end_ += count; }
  // A change that decodes to nothing is a gap.
  void add_change(std::size_t spelt, std::size_t decoded);

  // How many bytes spelt the next `count` decoded ones. A change counts with its first byte.
  [[nodiscard]] std::size_t take(std::size_t count);
  // The size of the gap at the front, if there is one.
  [[nodiscard]] std::size_t take_gap();
  [[nodiscard]] std::size_t until_change() const { return has_change() ? changes_[next_].same_before : same_at_end_; }

 private:
  struct Change {
    std::size_t same_before;
    std::uint32_t spelt;
    std::uint32_t decoded;
  };

  [[nodiscard]] bool has_change() const { return next_ < changes_.size(); }
  void pop();

  std::vector<Change> changes_;
  std::size_t next_ = 0;
  std::size_t same_at_end_ = 0;
};

}  // namespace srt
