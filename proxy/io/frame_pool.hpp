#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace srt {

// Keeps one thread's freed coroutine frames for its next ones. A request takes a dozen, and malloc() is quick only for
// the first few of a size.
class FramePool {
 public:
  [[nodiscard]] static void* allocate(std::size_t size) {
    if (size > largest) return ::operator new(size);
    Shelf& shelf = shelf_for(size);
    if (shelf.first == nullptr) return ::operator new(rounded(size));
    --shelf.count;
    return std::exchange(shelf.first, shelf.first->next);
  }

  static void release(void* frame, std::size_t size) {
    if (size > largest || shelf_for(size).count == kept_of_a_size) return ::operator delete(frame);
    Shelf& shelf = shelf_for(size);
    ++shelf.count;
    shelf.first = new (frame) Spare{shelf.first};
  }

  // For a thread that is done with coroutines.
  static void clear() {
    for (Shelf& shelf : shelves) {
      while (shelf.first != nullptr) ::operator delete(std::exchange(shelf.first, shelf.first->next));
      shelf.count = 0;
    }
  }

 private:
#if defined(__SANITIZE_ADDRESS__)
  static constexpr std::size_t kept_of_a_size = 0;  // Reuse would hide a use after free.
#else
  static constexpr std::size_t kept_of_a_size = 128;
#endif
  static constexpr std::size_t step = 8;
  static constexpr std::size_t largest = 2048;

  struct Spare {
    Spare* next;
  };
  struct Shelf {
    Spare* first;
    std::size_t count;
  };

  static constexpr std::size_t rounded(std::size_t size) { return (size + step - 1) / step * step; }
  static Shelf& shelf_for(std::size_t size) { return shelves[rounded(size) / step]; }

  static inline constinit thread_local std::array<Shelf, largest / step + 1> shelves{};
};

// A base for promise types.
struct PooledFrame {
  static void* operator new(std::size_t size) { return FramePool::allocate(size); }
  static void operator delete(void* frame, std::size_t size) { FramePool::release(frame, size); }
};

}  // namespace srt
