#include <doctest/doctest.h>

#include <filesystem>
#include <random>

#include "base/fd.hpp"
#include "base/units.hpp"
#include "test/fuzz/targets.hpp"

namespace {

std::string mutated(std::string text, std::mt19937& random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    switch (random() % 4) {
      case 0: text[at] = static_cast<char>(random()); break;
      case 1: text[at] = text[random() % text.size()]; break;
      case 2: text.erase(at, 1 + random() % 4); break;
      default: text.insert(at, text.substr(random() % text.size(), 1 + random() % 24));
    }
  }
  return text;
}

}  // namespace

// A target aborts if what it checks does not hold.
TEST_CASE("every target holds for its corpus, and for seeded changes to it") {
  for (const auto& [name, run] : srt::fuzz::targets()) {
    INFO(name);
    int files = 0;
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(SRT_CORPUS) / name)) {
      const std::string input = srt::read_file(file.path(), 64 * srt::kib).value();
      run(input);
      std::mt19937 random(input.size());
      for (int turn = 0; turn < 500; ++turn) run(mutated(input, random));
      ++files;
    }
    CHECK(files > 0);
  }
}
