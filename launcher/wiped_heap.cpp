// Every block is wiped as it is freed, so no copy of a secret outlives its owner, whichever library made it. The linker
// sends the program's calls of free() and realloc() here.

#include <malloc.h>

#include <cstdlib>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-new-delete-overloads,*-no-malloc)
extern "C" {

void __real_free(void* block);

void __wrap_free(void* block) {
  if (block == nullptr) return;
  explicit_bzero(block, malloc_usable_size(block));
  __real_free(block);
}

void* __wrap_realloc(void* block, std::size_t size) {
  const std::size_t old_size = malloc_usable_size(block);
  if (block != nullptr && size <= old_size) return block;
  void* larger = std::malloc(size);
  if (larger == nullptr || block == nullptr) return larger;
  std::memcpy(larger, block, old_size);
  __wrap_free(block);
  return larger;
}
}

// The linker cannot redirect the calls of a shared C++ library.
[[gnu::noinline]] void operator delete(void* block) noexcept { __wrap_free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { __wrap_free(block); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-new-delete-overloads,*-no-malloc)
