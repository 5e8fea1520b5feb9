#include "launcher/linux/view/view.hpp"

#include "launcher/linux/process.hpp"
#include "launcher/linux/view/mount.hpp"
#include "launcher/linux/view/root.hpp"

namespace srt::launcher {
namespace {

// A nested namespace may mount a new proc or sysfs if ours has one with nothing mounted in it, even where no path
// leads, and may write there if ours is writable. There is then no broker, so no mirror needs a writable copy any more.
bool seal(const Fd& host_root) {
  const Fd in_sysfs = at(host_root, "sys/kernel");
  return (!in_sysfs || attach(copy_tree(in_sysfs, read_only_mount), in_sysfs)) &&
         set_attributes(host_root, read_only_mount);
}

}  // namespace

OrFailure<> View::build() {
  const auto unprepared = [] { return during(Stage::mounts, fail_errno("cannot prepare the sandbox's mounts")); };
  if (mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return unprepared();
  host_root_ = open_without_links(AT_FDCWD, "/", O_PATH);
  host_ = HostFiles(host_root_);
  covers_.note_islands();
  const Fd host_dev = at(host_root_, "dev");  // The one place that no region needs.
  const Fd terminal = find_terminal();
  const WithoutUmask exact_modes;
  if (!scaffold_.create(host_dev)) return unprepared();
  auto built = enter_new_root(plan_, {host_root_, host_dev, terminal}, scaffold_, mirrors_, root_);
  if (built && plan_.nested_user_namespaces && !seal(host_root_)) return unprepared();
  return built;
}

Result<> View::add_script(const Script& script) {
  const std::string name = script.path.substr(1);
  const WithoutUmask exact_modes;
  const bool is_written =
      scaffold_.make(std::string(parent_of(name)), S_IFDIR | 0755) && scaffold_.make_file(name, script.content, 0555);
  return is_written ? Result<>() : fail_errno("cannot write {}", script.path);
}

Result<> View::add_trust_files(std::span<const Fd> files) {
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string_view path = trust_paths.at(i);
    if (!scaffold_.make_copy(std::string(path.substr(1)), files[i])) return fail_errno("cannot write {}", path);
  }
  return {};
}

Result<> View::update(const PathSet& changed) {
  const WithoutUmask exact_modes;
  for (const std::string& directory : changed) mirrors_.refresh(directory);
  return covers_.update(changed);
}

}  // namespace srt::launcher
