#pragma once

#include <string>

#include "proxy/server/engine.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {

// Reads the settings file again. Either all of it takes effect, or none.
class Reloader {
 public:
  Reloader(Loop& loop, Engine& engine, Log& log, std::string path, const Settings& first)
      : loop_(loop), engine_(engine), log_(log), path_(std::move(path)), fixed_(first) {}

  Task<> reload();

 private:
  using Built = Result<std::shared_ptr<const Directory>>;

  [[nodiscard]] Built build(const Directory::Materials& materials, std::vector<std::string>& warnings) const;

  Loop& loop_;
  Engine& engine_;
  Log& log_;
  std::string path_;
  FixedSettings fixed_;
};

}  // namespace srt
