#include "launcher/linux/mount.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace srt::launcher {

Fd open_without_links(int directory, const std::string& path, int flags) {
  const open_how how{.flags = static_cast<unsigned>(flags | O_NOFOLLOW | O_CLOEXEC), .resolve = RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)));
}

Fd at(const Fd& tree, std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  return open_without_links(tree.get(), path.empty() ? "." : std::string(path), O_PATH);
}

struct stat status_of(const Fd& file) {
  struct stat status{};
  if (file) fstat(file.get(), &status);
  return status;
}

Fd copy_tree(const Fd& source, std::uint64_t attributes) {
  if (!source) return {};
  Fd tree(open_tree(source.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE));
  mount_attr change{.attr_set = attributes};
  if (tree && mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) != 0) tree.reset();
  return tree;
}

Fd new_filesystem(const char* type, unsigned attributes,
                  std::initializer_list<std::pair<const char*, const char*>> options) {
  const Fd context(fsopen(type, FSOPEN_CLOEXEC));
  if (!context) return {};
  for (const auto& [key, value] : options) {
    if (fsconfig(context.get(), FSCONFIG_SET_STRING, key, value, 0) != 0) return {};
  }
  if (fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return {};
  return Fd(fsmount(context.get(), FSMOUNT_CLOEXEC, attributes));
}

bool attach(const Fd& tree, const Fd& target) {
  return tree && target &&
         move_mount(tree.get(), "", target.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

}  // namespace srt::launcher
