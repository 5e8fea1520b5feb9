#pragma once

#include <string>

#include "certs/root_sources.hpp"
#include "proxy/server/engine.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {

// Reads the settings file and the trusted roots again. Either all of it takes effect, or none.
class Reloader {
 public:
  Reloader(Loop& loop, Engine& engine, Log& log, certs::RootSources& root_sources, std::string path,
           const Settings& first)
      : loop_(loop),
        engine_(engine),
        log_(log),
        root_sources_(root_sources),
        path_(std::move(path)),
        fixed_(first),
        listens_beyond_loopback_(first.listens_beyond_loopback) {}

  Task<> reload();

 private:
  struct Built {
    std::shared_ptr<const Directory> directory;
    std::shared_ptr<certs::Roots> roots;
  };

  [[nodiscard]] Result<Built> build(const Directory::Materials& materials, std::vector<std::string>& warnings) const;

  Loop& loop_;
  Engine& engine_;
  Log& log_;
  certs::RootSources& root_sources_;
  std::string path_;
  FixedSettings fixed_;
  bool listens_beyond_loopback_;
};

}  // namespace srt
