// The target for git's index, which the command writes and the next launch reads.
#include "launcher/rules/git_index.hpp"

#include "test/fuzz/targets.hpp"

namespace srt::fuzz {

void git_index(std::string_view input) {
  const auto index = launcher::GitIndex::parse(input);
  if (!index) return;
  expect(input.starts_with("DIRC") && !index->has_file(""));
  expect(!index->has_file("src/main.c") || index->has_file_within("src"));
}

}  // namespace srt::fuzz
