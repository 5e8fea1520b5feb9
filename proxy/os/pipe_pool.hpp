#pragma once

#include <memory>
#include <vector>

#include "base/fd.hpp"
#include "base/units.hpp"

namespace srt {

// Pipes for splice(), lent out only while bytes are in them.
class PipePool {
 public:
  static constexpr std::size_t pipe_size = 1 * mib;

  struct Pipe {
    Fd read_end;
    Fd write_end;
    std::size_t filled = 0;

    // Both return what splice() does.
    [[nodiscard]] long fill_from(int socket);
    [[nodiscard]] long empty_into(int socket);
  };
  struct GiveBack {
    PipePool* pool;
    void operator()(Pipe* pipe) const;
  };
  using Loan = std::unique_ptr<Pipe, GiveBack>;

  explicit PipePool(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] Loan borrow();  // Null when pipes have run out.

 private:
  std::size_t limit_;
  std::size_t lent_ = 0;
  std::vector<std::unique_ptr<Pipe>> idle_;
};

}  // namespace srt
