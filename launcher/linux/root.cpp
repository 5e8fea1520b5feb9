#include "launcher/linux/root.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/mount.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

constexpr unsigned writable = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
constexpr unsigned read_only = writable | MOUNT_ATTR_RDONLY;
constexpr unsigned device = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY;  // Still takes writes.

constexpr std::array devices{"null", "zero", "full", "random", "urandom", "tty"};
constexpr std::array<std::pair<const char*, const char*>, 5> device_links{{{"dev/ptmx", "pts/ptmx"},
                                                                           {"dev/fd", "/proc/self/fd"},
                                                                           {"dev/stdin", "/proc/self/fd/0"},
                                                                           {"dev/stdout", "/proc/self/fd/1"},
                                                                           {"dev/stderr", "/proc/self/fd/2"}}};

// `path` is taken from `tree` even if it is absolute.
Fd at(const Fd& tree, std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  return open_without_links(tree.get(), path.empty() ? "." : std::string(path), O_PATH);
}

mode_t type_of(const Fd& file) {
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// Sources come from the host's tree, which stays as it is until the end, and are mounted into the new one. What
// the sandbox has and the host lacks comes from one tmpfs, the scaffold.
class RootBuilder {
 public:
  explicit RootBuilder(const Plan& plan) : plan_(plan), files_(plan.files) {}

  Result<> build(std::span<const Fd> trust_files) {
    if (!prepare()) return fail_errno("cannot prepare the sandbox's mounts");
    for (const Region& region : files_.regions) {
      if (!mount_region(region)) return fail_errno("cannot mount {}", region.path);
    }
    for (const auto& [path, target] : files_.links) {
      if (!recreate_link(path, target)) return fail_errno("cannot recreate the link {}", path);
    }
    if (!make_room(plan_.directory, true)) return fail_errno("cannot recreate {}", plan_.directory);
    if (auto pinned = mount_pins(); !pinned) return pinned;
    if (!mount_dev()) return fail_errno("cannot set up /dev");
    for (std::size_t i = 0; i < trust_files.size(); ++i) {
      if (!copy_to_dev(trust_files[i], trust_paths.at(i))) return fail_errno("cannot write {}", trust_paths.at(i));
    }
    if (auto mounted = mount_proc(); !mounted) return mounted;
    if (fchdir(root_.get()) != 0 || syscall(SYS_pivot_root, ".", ".") != 0 || umount2(".", MNT_DETACH) != 0) {
      return fail_errno("cannot change to the sandbox's root");
    }
    if (chdir(plan_.directory.c_str()) != 0) return fail_errno("cannot enter {}", plan_.directory);
    return {};
  }

 private:
  bool prepare() {
    if (mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return false;
    host_ = open_without_links(AT_FDCWD, "/", O_PATH);
    host_dev_ = at(host_, "dev");
    if (!files_.pins.empty()) {
      pin_board_ = copy_tree(host_, read_only);
      if (!pin_board_) return false;
    }
    // Only what is attached can be copied from, and the host's /dev is the one place that no region needs.
    scaffold_ = new_filesystem("tmpfs", writable);
    return attach(scaffold_, host_dev_) && make("closed", S_IFREG) && make("blank", S_IFREG | 0444) &&
           make("dev", S_IFDIR | 0755);
  }

  [[nodiscard]] bool make(const std::string& path, mode_t mode) const {
    const int fd = scaffold_.get();
    const int made = S_ISDIR(mode) ? mkdirat(fd, path.c_str(), mode & ALLPERMS) : mknodat(fd, path.c_str(), mode, 0);
    return made == 0 || errno == EEXIST;
  }

  static bool is_made_up(const Region& region) {
    return region.access == Access::hidden || region.access == Access::scratch;
  }

  // Where in the scaffold a path of a made-up region is.
  [[nodiscard]] std::string scaffold_path(const Region& region, std::string_view path) const {
    return fmt::format("{}{}", &region - files_.regions.data(),
                       path.substr(region.path == "/" ? 0 : region.path.size()));
  }

  // Sees to it that `path` exists in the new tree, if it lies in a made-up region.
  [[nodiscard]] bool make_room(std::string_view path, bool is_directory) const {
    if (path == "/") return true;
    const Region& region = files_.region_of(parent_of(path));
    if (!is_made_up(region)) return true;
    if (parent_of(path) != region.path && !make_room(parent_of(path), true)) return false;
    return make(scaffold_path(region, path), is_directory ? S_IFDIR | 0755 : S_IFREG);
  }

  [[nodiscard]] bool recreate_link(const std::string& path, const std::string& target) const {
    return make_room(parent_of(path), true) &&
           symlinkat(target.c_str(), scaffold_.get(), scaffold_path(files_.region_of(path), path).c_str()) == 0;
  }

  [[nodiscard]] Fd source_of(const Region& region) const {
    if (!is_made_up(region)) {
      Fd source = at(host_, region.path);
      // Listings still show a stand-in as a socket, which git overlooks; whoever opens it finds an empty file.
      const bool is_stand_in = std::ranges::binary_search(files_.stand_ins, region.path, TreeOrder{}, &StandIn::path);
      return is_stand_in && type_of(source) == S_IFSOCK ? at(scaffold_, "blank") : std::move(source);
    }
    if (!region.is_directory) return at(scaffold_, "closed");
    const std::string path = scaffold_path(region, region.path);
    return make(path, S_IFDIR | (region.access == Access::scratch ? 0700 : 0755)) ? at(scaffold_, path) : Fd();
  }

  bool mount_region(const Region& region) {
    const bool takes_writes = region.access == Access::writable || region.access == Access::scratch;
    Fd tree = copy_tree(source_of(region), takes_writes ? writable : read_only);
    if (region.path != "/") {
      return tree && make_room(region.path, region.is_directory) && attach(tree, at(root_, region.path));
    }
    root_ = std::move(tree);
    return attach(root_, host_) && make_room("/dev", true) && make_room("/proc", true);
  }

  // The kernel will not rename or remove what is a mount point anywhere in the namespace. So the pins go on a spare
  // copy of the host's tree, which /dev then covers. No path crosses them, and no rename fails with EXDEV.
  [[nodiscard]] Result<> mount_pins() const {
    if (files_.pins.empty()) return {};
    if (!attach(pin_board_, at(root_, "dev")) || !make("pin", S_IFDIR)) return fail_errno("cannot prepare the pins");
    // Deepest first, since a pin covers what is below it.
    for (const std::string& path : std::vector(files_.pins.rbegin(), files_.pins.rend())) {
      const Fd target = at(pin_board_, path);
      if (!target ||
          !attach(copy_tree(at(scaffold_, type_of(target) == S_IFDIR ? "pin" : "closed"), read_only), target)) {
        return fail_errno("cannot pin {}", path);
      }
    }
    return {};
  }

  [[nodiscard]] bool mount_file(const Fd& source, const std::string& path, unsigned attributes) const {
    return source && make(path, S_IFREG) && attach(copy_tree(source, attributes), at(root_, path));
  }

  [[nodiscard]] bool mount_dev() const {
    const auto mount_device = [&](const char* name) {
      return mount_file(at(host_dev_, name), join("dev", name), device);
    };
    const auto make_link = [&](const auto& link) { return symlinkat(link.second, scaffold_.get(), link.first) == 0; };
    return attach(copy_tree(at(scaffold_, "dev"), read_only), at(root_, "dev")) &&
           std::ranges::all_of(devices, mount_device) && std::ranges::all_of(device_links, make_link) &&
           make("dev/shm", S_IFDIR | 01777) && make("dev/pts", S_IFDIR | 0755) &&
           attach(copy_tree(at(scaffold_, "dev/shm"), writable), at(root_, "dev/shm")) &&
           attach(new_filesystem("devpts", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC,
                                 {{"ptmxmode", "0666"}, {"mode", "0620"}}),
                  at(root_, "dev/pts")) &&
           (plan_.aliased_relay.empty() ||
            mount_file(at(host_, plan_.aliased_relay), std::string(relay_alias.substr(1)), read_only));
  }

  [[nodiscard]] bool copy_to_dev(const Fd& source, std::string_view path) const {
    const std::string name(path.substr(1));
    const Fd copy(openat(scaffold_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444));
    ssize_t copied = copy ? 1 : -1;
    while (copied > 0) copied = sendfile(copy.get(), source.get(), nullptr, mib);
    return copied == 0;
  }

  [[nodiscard]] Result<> mount_proc() const {
    Fd proc = new_filesystem("proc", writable | MOUNT_ATTR_NOEXEC);
    if (!proc && !plan_.may_show_host_processes) {
      return fail_errno("cannot mount a new /proc (in a container, try enableWeakerNestedSandbox)");
    }
    // A nested user namespace is set up by writing there.
    if (!proc) proc = copy_tree(at(host_, "proc"), plan_.nested_user_namespaces ? writable : read_only);
    if (!attach(proc, at(root_, "proc")) || (geteuid() == 0 && !guard_kernel_settings(proc))) {
      return fail_errno("cannot mount /proc");
    }
    return {};
  }

  // Root owns the kernel's files in /proc, and needs no capability to change them or their modes for the whole host.
  static bool guard_kernel_settings(const Fd& proc) {
    const Fd listing = open_without_links(proc.get(), ".", O_RDONLY | O_DIRECTORY);
    const auto entries = listing ? read_directory(listing.get()) : std::nullopt;
    return entries && std::ranges::all_of(*entries, [&](const RawEntry& entry) {
             if (entry.type == DT_LNK || is_digit(entry.name.front())) return true;
             const Fd file = at(proc, entry.name);
             return attach(copy_tree(file, read_only), file);
           });
  }

  const Plan& plan_;
  const FilePlan& files_;
  Fd host_, host_dev_, scaffold_, pin_board_, root_;
};

}  // namespace

Result<> enter_new_root(const Plan& plan, std::span<const Fd> trust_files) {
  const mode_t callers_mask = umask(0);
  auto built = RootBuilder(plan).build(trust_files);
  umask(callers_mask);
  return built;
}

}  // namespace srt::launcher
