#pragma once

#include "launcher/linux/failure.hpp"
#include "launcher/linux/view/covers.hpp"
#include "launcher/linux/view/mirrors.hpp"

namespace srt::launcher {

// The files as the sandbox sees them. Init builds the view, and keeps it true to the read rules.
class View {
 public:
  explicit View(const Plan& plan) : plan_(plan) {}
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  // In this process's new mount namespace. It becomes the root, and the stand-ins must be in place.
  [[nodiscard]] OrFailure<> build();
  [[nodiscard]] Result<> add_script(const Script& script);
  [[nodiscard]] Result<> add_trust_files(std::span<const Fd> files);
  [[nodiscard]] Result<> start(std::span<const ReplacedFile> replaced) { return covers_.start(replaced); }

  // Call update() with what the watch has to tell, or with nothing once timeout_ms() have passed.
  [[nodiscard]] int timeout_ms() const { return covers_.has_work() ? 0 : watch_.timeout_ms(); }
  [[nodiscard]] Result<> update(const PathSet& changed);

  [[nodiscard]] DirectoryWatch& watch() { return watch_; }
  [[nodiscard]] Scaffold& scaffold() { return scaffold_; }

 private:
  const Plan& plan_;
  Fd root_;
  Fd host_root_;  // The scaffold keeps it, for mirrors to copy from.
  HostFiles host_;
  Scaffold scaffold_{plan_.files};
  DirectoryWatch watch_{host_};
  Mirrors mirrors_{plan_.files, host_, root_, scaffold_, watch_};
  Covers covers_{plan_.files, host_, scaffold_, watch_};
};

}  // namespace srt::launcher
