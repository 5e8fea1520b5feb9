#include "base/byte_queue.hpp"

#include <doctest/doctest.h>

#include <random>

TEST_CASE("a byte queue gives what a plain string would, under any mix of pushes and pops") {
  std::mt19937 random(1);
  srt::ByteQueue queue;
  std::string model;
  for (int step = 0; step < 5000; ++step) {
    const std::string piece(random() % 50, static_cast<char>('a' + step % 26));
    queue.push(piece);
    model += piece;
    const std::size_t count = random() % (model.size() + 1);
    if (step % 2 == 0) queue.pop(count);
    if (step % 2 == 1) REQUIRE(queue.take(count) == model.substr(0, count));
    REQUIRE(queue.bytes() == model.erase(0, count));
  }
}
