#include "launcher/linux/view/mount.hpp"

#include <fcntl.h>

namespace srt::launcher {

bool set_attributes(const Fd& tree, std::uint64_t attributes) {
  mount_attr change{.attr_set = attributes};
  return mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) == 0;
}

Fd copy_tree(const Fd& source, std::uint64_t attributes) {
  if (!source) return {};
  Fd tree(open_tree(source.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE));
  return tree && set_attributes(tree, attributes) ? std::move(tree) : Fd();
}

bool has_mounts_below(const Fd& directory) {
  return !Fd(open_tree(directory.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH)) && errno == EINVAL;
}

Fd new_filesystem(const char* type, unsigned attributes,
                  std::initializer_list<std::pair<const char*, const char*>> options) {
  const Fd context(fsopen(type, FSOPEN_CLOEXEC));
  if (!context) return {};
  for (const auto& [key, value] : options) {
    if (fsconfig(context.get(), value != nullptr ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, key, value, 0) != 0)
      return {};
  }
  if (fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return {};
  return Fd(fsmount(context.get(), FSMOUNT_CLOEXEC, attributes));
}

bool attach(const Fd& tree, const Fd& target) {
  return tree && target &&
         move_mount(tree.get(), "", target.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool attach_beneath(const Fd& tree, const Fd& target) {
  constexpr unsigned beneath = 0x200;
  return tree && target &&
         move_mount(tree.get(), "", target.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH | beneath) == 0;
}

}  // namespace srt::launcher
