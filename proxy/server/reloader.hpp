#pragma once

#include "certs/root_sources.hpp"
#include "proxy/server/engine.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {

// What a reload reads. Work that hangs on a file keeps a copy, since it may outlast everything else.
struct ReloadSources {
  std::string settings_path;
  std::shared_ptr<certs::RootSources> roots;
  FixedSettings fixed;
  bool listens_beyond_loopback;
};

// Reads the settings file and the trusted roots again. Either all of it takes effect, or none.
Task<> reload(ReloadSources sources, Loop& loop, Engine& engine, Log& log);

}  // namespace srt
