#pragma once

#include "policy/settings/load.hpp"

namespace srt::library {

struct Config : LoadedSettings {
  std::string file;  // Absolute; empty if it came from none.
};

}  // namespace srt::library
