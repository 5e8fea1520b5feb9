#pragma once

#include "certs/root_sources.hpp"
#include "proxy/server/decider_mode.hpp"
#include "proxy/server/deciders.hpp"
#include "proxy/server/engine.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {

// Reads the settings file and the trusted roots again. Either all of it takes effect, or none.
class Reloader {
 public:
  // Work that hangs on a file keeps a copy, since it may outlast everything else.
  struct Sources {
    std::string settings_path;
    std::shared_ptr<certs::RootSources> roots;
    FixedSettings fixed;
    bool listens_beyond_loopback;
    std::optional<DeciderMode::Amendments> amendments;
    bool has_successor = false;
  };

  Reloader(Loop& loop, Log& log, Engine& engine, Fleet& fleet, Deciders& deciders, Sources sources)
      : loop_(loop), log_(log), engine_(engine), fleet_(fleet), deciders_(deciders), sources_(std::move(sources)) {}

  // One at a time. It says on the log how it went. `files` becomes what the settings name, if they can be read.
  // `on_success` is called before the admin API can make a change under the new settings.
  Task<bool> reload(std::set<std::string>& files, std::function<void()> on_success);
  Task<> add_files_that_may_mend(std::set<std::string>& files);
  void expect_other_listeners() { sources_.has_successor = true; }

  // For ever: takes up the changes to the files that verify tokens.
  Task<> follow_key_files();

 private:
  using Warnings = std::shared_ptr<std::vector<std::string>>;

  Task<Result<>> try_to_reload(std::set<std::string>& files, std::function<void()> on_success, Warnings warnings);

  Loop& loop_;
  Log& log_;
  Engine& engine_;
  Fleet& fleet_;
  Deciders& deciders_;
  Sources sources_;
};

}  // namespace srt
