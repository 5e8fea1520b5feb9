#include "launcher/linux/view/root.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/view/mount.hpp"
#include "launcher/linux/view/overlays.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr std::array devices{"null", "zero", "full", "random", "urandom", "tty"};
constexpr std::array<std::pair<const char*, const char*>, 5> device_links{{{"dev/ptmx", "pts/ptmx"},
                                                                           {"dev/fd", "/proc/self/fd"},
                                                                           {"dev/stdin", "/proc/self/fd/0"},
                                                                           {"dev/stdout", "/proc/self/fd/1"},
                                                                           {"dev/stderr", "/proc/self/fd/2"}}};

// Sources come from the host's tree, which stays as it is, and are mounted into the new one.
class RootBuilder {
 public:
  RootBuilder(const Plan& plan, HostPlaces host, Scaffold& scaffold, Mirrors& mirrors, Fd& root)
      : plan_(plan),
        files_(plan.files),
        host_(host.root),
        host_dev_(host.dev),
        terminal_(host.terminal),
        scaffold_(scaffold),
        mirrors_(mirrors),
        root_(root) {}

  OrFailure<> build() {
    if (auto mounted = during(Stage::mounts, mount_files()); !mounted) return mounted;
    if (auto mounted = during(Stage::proc, mount_proc()); !mounted) return mounted;
    if (!scaffold_.enter(root_)) return during(Stage::mounts, fail_errno("cannot change to the sandbox's root"));
    if (chdir(plan_.directory.c_str()) != 0)
      return during(Stage::other, fail_errno("cannot enter {}", plan_.directory));
    return {};
  }

 private:
  // What the host has changed since it was planned is looked at again before the command starts.
  Result<> mount_files() {
    for (const Region& region : files_.regions) {
      if (!mount_region(region) && (!is_gone(errno) || region.path == "/"))
        return fail_errno("cannot mount {}{}", region.is_overlay() ? "an overlay for the scratch space at " : "",
                          region.path);
    }
    for (const auto& [path, target] : files_.links) {
      if (!scaffold_.make_link(path, target)) return fail_errno("cannot recreate the link {}", path);
    }
    if (!scaffold_.make_room(plan_.directory, true)) return fail_errno("cannot recreate {}", plan_.directory);
    if (!mount_dev()) return fail_errno("cannot set up /dev");
    for (const std::string& path : files_.devices) {
      if (!pass_in_device(path)) return fail_errno("cannot pass in {}", path);
    }
    for (const std::string& path : files_.pins) {
      if (!scaffold_.pin(path, at(host_, path)) && !is_gone(errno)) return fail_errno("cannot pin {}", path);
    }
    return {};
  }

  bool mount_region(const Region& region) {
    const std::string& path = region.path;
    if (region.cover == Region::Cover::omitted) return true;
    if (region.mask && !scaffold_.make_file(scaffold_.name_for(region, path), *region.mask)) return false;
    if (path == "/") {
      root_ = tree_for(region, /*is_directory=*/true);
      if (!attach(root_, scaffold_.root()) || !scaffold_.make_room("/dev", true) || !scaffold_.make_room("/proc", true))
        return false;
    } else {
      if (!region.is_made_up() && files_.is_mirror(parent_of(path))) return true;  // It has been shown already.
      const Fd target = scaffold_.make_room(path, region.is_directory) ? at(root_, path) : Fd();
      if (!target) return false;
      const mode_t mode = status_of(target).st_mode;
      if (S_ISLNK(mode)) return true;
      if (region.is_overlay()) return overlays_.mount(region, target);
      if (!attach(tree_for(region, S_ISDIR(mode)), target)) return false;
    }
    return !region.is_mirror || mirrors_.fill(path);
  }

  [[nodiscard]] Fd tree_for(const Region& region, bool is_directory) const {
    const bool takes_writes = region.takes_writes() || region.has_late_grants;
    if (region.is_made_up()) {
      return copy_tree(scaffold_.cover_for(region.path, is_directory), takes_writes ? writable_mount : read_only_mount);
    }
    const Fd source = scaffold_.view_of(at(host_, region.path), region);
    if (source && S_ISDIR(status_of(source).st_mode) != is_directory) {
      errno = ENOTDIR;
      return {};
    }
    return copy_tree(source, takes_writes ? writable_mount : read_only_mount);
  }

  [[nodiscard]] bool mount_file(const Fd& source, const std::string& path, unsigned attributes) const {
    return source && scaffold_.make(path, S_IFREG) && attach(copy_tree(source, attributes), at(root_, path));
  }

  [[nodiscard]] bool mount_directory(const std::string& path, mode_t mode, unsigned attributes) const {
    return scaffold_.make(path, S_IFDIR | mode) &&
           attach(copy_tree(at(scaffold_.root(), path), attributes), at(root_, path));
  }

  [[nodiscard]] bool mount_dev() const {
    const auto mount_device = [&](const char* name) {
      return mount_file(at(host_dev_, name), join("dev", name), device_mount);
    };
    const auto make_link = [&](const auto& link) {
      return symlinkat(link.second, scaffold_.root().get(), link.first) == 0;
    };
    return mount_directory("dev", 0755, read_only_mount) && std::ranges::all_of(devices, mount_device) &&
           std::ranges::all_of(device_links, make_link) && mount_directory("dev/shm", 01777, writable_mount) &&
           mount_terminals() && mount_relay();
  }

  [[nodiscard]] bool pass_in_device(std::string_view path) const {
    for (std::string_view part = one_deeper("/dev", path); part != path; part = one_deeper(part, path)) {
      if (!scaffold_.make(std::string(part.substr(1)), S_IFDIR | 0755) && errno != EEXIST) return false;
    }
    const Fd device = at(host_dev_, std::string(relative_to("/dev", path)));
    if (device && !S_ISCHR(status_of(device).st_mode)) errno = ENODEV;
    return device && S_ISCHR(status_of(device).st_mode) &&
           mount_file(device, std::string(path.substr(1)), device_mount);
  }

  [[nodiscard]] bool mount_terminals() const {
    const Fd terminals =
        new_filesystem("devpts", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC, {{"ptmxmode", "0666"}, {"mode", "0620"}});
    return terminals && scaffold_.make("dev/pts", S_IFDIR | 0755) && attach(terminals, at(root_, "dev/pts")) &&
           (!terminal_ || mount_file(terminal_, "dev/console", device_mount));  // For ttyname() to find.
  }

  [[nodiscard]] bool mount_relay() const {
    return plan_.aliased_relay.empty() ||
           mount_file(at(host_, plan_.aliased_relay), std::string(relay_alias.substr(1)), read_only_mount);
  }

  [[nodiscard]] Result<> mount_proc() const {
    Fd proc = new_filesystem("proc", writable_mount | MOUNT_ATTR_NOEXEC);
    if (!proc && !plan_.may_show_host_processes) {
      return fail_errno("cannot mount a new /proc (in a container, try enableWeakerNestedSandbox)");
    }
    const bool takes_writes = proc || plan_.nested_user_namespaces;  // A nested namespace is set up by writing there.
    if (!proc) proc = copy_tree(at(host_, "proc"), takes_writes ? writable_mount : read_only_mount);
    if (!attach(proc, at(root_, "proc")) || (takes_writes && geteuid() == 0 && !guard_kernel_settings(proc))) {
      return fail_errno("cannot mount /proc");
    }
    return {};
  }

  // Root owns the kernel's files in /proc, and needs no capability to change them or their modes for the whole host.
  // Nobody can swap these names, so each takes one plain bind mount, which is read-only because its source is.
  static bool guard_kernel_settings(const Fd& proc) {
    const Fd listing = open_without_links(proc.get(), ".", O_RDONLY | O_DIRECTORY);
    const auto entries = listing ? read_directory(listing.get()) : std::nullopt;
    const auto guard = [](const RawEntry& entry) {
      const char* name = entry.name.c_str();
      return entry.type == DT_LNK || is_digit(*name) || mount(name, name, nullptr, MS_BIND | MS_REC, nullptr) == 0;
    };
    mount_attr reopen{.attr_clr = MOUNT_ATTR_RDONLY};
    return entries && fchdir(proc.get()) == 0 && set_attributes(proc, MOUNT_ATTR_RDONLY) &&
           std::ranges::all_of(*entries, guard) &&
           mount_setattr(proc.get(), "", AT_EMPTY_PATH, &reopen, sizeof reopen) == 0;
  }

  const Plan& plan_;
  const FilePlan& files_;
  const Fd& host_;
  const Fd& host_dev_;
  const Fd& terminal_;
  Scaffold& scaffold_;
  Mirrors& mirrors_;
  Fd& root_;
  Overlays overlays_{plan_, host_, root_, scaffold_};
};

}  // namespace

Fd find_terminal() {
  for (const int stream : standard_streams) {
    struct stat status{};
    if (isatty(stream) == 0 || (fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDWR || fstat(stream, &status) != 0) continue;
    // Opening /dev/tty or /dev/ptmx again would give some other terminal.
    if (major(status.st_rdev) != TTYAUX_MAJOR) return find_again(stream, status);
  }
  return {};
}

OrFailure<> enter_new_root(const Plan& plan, HostPlaces host, Scaffold& scaffold, Mirrors& mirrors, Fd& root) {
  return RootBuilder(plan, host, scaffold, mirrors, root).build();
}

}  // namespace srt::launcher
