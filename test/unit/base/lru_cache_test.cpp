#include "base/lru_cache.hpp"

#include <doctest/doctest.h>

using namespace srt;

TEST_CASE("a full cache forgets what was used least recently") {
  LruCache<int> cache(2);
  cache.put("a", 1);
  cache.put("b", 2);
  CHECK(*cache.find("a") == 1);
  cache.put("c", 3);
  CHECK(cache.find("b") == nullptr);
  CHECK(*cache.find("a") == 1);
}

TEST_CASE("what is erased from a cache makes room") {
  LruCache<int> cache(2);
  cache.put("a", 1);
  cache.put("b", 2);
  cache.erase_if([](int value) { return value == 2; });
  CHECK(cache.find("b") == nullptr);
  cache.put("c", 3);
  CHECK(*cache.find("a") == 1);
  CHECK(*cache.find("c") == 3);
}
