#pragma once

#include <memory>
#include <string>
#include <vector>

namespace srt::library {

struct Command {
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  std::vector<std::string> warnings;
  std::shared_ptr<const void> lease;  // On its settings file, and its place in the roster.
};

}  // namespace srt::library
