#include "launcher/linux/view/view.hpp"

#include "launcher/linux/view/mount.hpp"
#include "launcher/linux/view/root.hpp"

namespace srt::launcher {

OrFailure<> View::build() {
  const auto unprepared = [] { return during(Stage::mounts, fail_errno("cannot prepare the sandbox's mounts")); };
  if (mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return unprepared();
  const Fd host = open_without_links(AT_FDCWD, "/", O_PATH);
  if (plan_.files.differs_from_host()) {
    host_root_ = copy_tree(host, writable_mount);
    if (!host_root_) return unprepared();
    host_ = HostFiles(host_root_);
  }
  const mode_t callers_mask = umask(0);
  const Fd host_dev = at(host, "dev");  // The one place that no region needs.
  Fd terminal = find_terminal();
  if (!scaffold_.create(host_dev) || (host_root_ && !scaffold_.keep(host_root_, "host"))) return unprepared();
  auto built = enter_new_root(plan_, {host, host_dev, terminal}, scaffold_, mirrors_, root_);
  umask(callers_mask);
  return built;
}

Result<> View::add_trust_files(std::span<const Fd> files) {
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string_view path = trust_paths.at(i);
    if (!scaffold_.make_copy(std::string(path.substr(1)), files[i])) return fail_errno("cannot write {}", path);
  }
  return {};
}

Result<> View::update(const PathSet& changed) {
  const mode_t callers_mask = umask(0);
  for (const std::string& directory : changed) mirrors_.refresh(directory);
  auto covered = covers_.update(changed);
  umask(callers_mask);
  return covered;
}

}  // namespace srt::launcher
