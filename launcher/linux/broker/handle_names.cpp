// The calls that make, remove or move a name.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <climits>
#include <cstdio>
#include <cstring>

#include "launcher/linux/broker/handler.hpp"
#include "launcher/rules/git_config.hpp"

namespace srt::launcher {
namespace {

// Where that holds, the kernel says so before it looks at any permission, and programs then copy instead.
bool are_on_different_mounts(const Fd& a, const Fd& b) {
  const auto first = status_at(a.get(), "");
  const auto second = status_at(b.get(), "");
  return first && second && first->stx_mnt_id != second->stx_mnt_id;
}

bool refuses_only(const Verdict& verdict, const Place& place) {
  return verdict.refusals.size() == 1 && verdict.refusals.front().path == place.path;
}

long bind_to(const Fd& socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size = path.copy(address.sun_path, sizeof address.sun_path);
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + size));
}

OrErrno<std::string> content_of(const Place& place) {
  if (!place.status) return "";
  if (!place.is(S_IFREG)) return std::unexpected(EACCES);
  const Fd file = open_without_links(place.directory.get(), place.name, O_RDONLY | O_NONBLOCK);
  if (!file) return last_errno();
  auto content = read_all(file.get(), max_git_config_size);
  return content ? OrErrno<std::string>(std::move(*content)) : std::unexpected(EFBIG);
}

OrErrno<> put_in_place(const Place& place, std::string_view content, mode_t mode) {
  const int directory = place.directory.get();
  const std::string draft = fmt::format("{}.srt-{}", place.name, getpid());
  const Fd file(openat(directory, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return last_errno();
  const bool is_done = write_all(file.get(), content) && fchmod(file.get(), mode & ACCESSPERMS) == 0 &&
                       renameat(directory, draft.c_str(), directory, place.name.c_str()) == 0;
  const int error = errno;
  if (!is_done) unlinkat(directory, draft.c_str(), 0);
  return is_done ? OrErrno<>() : std::unexpected(error);
}

}  // namespace

Handler::Outcome Handler::make(const Name& name, Change change, const std::function<long(const Place&)>& act,
                               std::string_view target) {
  const Shared lock(state_.names);
  auto place = find(name);
  if (!place) return failure_of(place);
  if (place->status || is_left_to_kernel(*place)) return Reply::proceed;
  Verdict verdict = state_.rules.ask([&](const Judge& judge) {
    return change == Change::make_file ? judge.arrival(Kind::file, place->path) : judge.change(change, place->path);
  });
  if (verdict.content && verdict.content != target)
    verdict.refusals.push_back({place->path, std::string(protected_origin)});
  if (auto outcome = settle(verdict)) return *outcome;
  if (auto adopted = change == Change::make_link ? OrErrno<>() : adopt_umask(); !adopted) return failure_of(adopted);
  if (act(*place) < 0) return last_errno();
  note_made(*place, verdict);
  return Reply::done;
}

Handler::Outcome Handler::handle(const call::MakeDirectory& call) {
  auto name = locator_.read(call.name);
  if (!name) return failure_of(name);
  return make(*name, Change::make_directory,
              [&](const Place& place) { return mkdirat(place.directory.get(), place.entry().c_str(), call.mode); });
}

Handler::Outcome Handler::handle(const call::MakeNode& call) {
  auto name = locator_.read(call.name);
  if (!name) return failure_of(name);
  return make(*name, Change::make_file, [&](const Place& place) {
    return syscall(SYS_mknodat, place.directory.get(), place.entry().c_str(), call.mode, call.device);
  });
}

Handler::Outcome Handler::handle(const call::MakeLink& call) {
  auto target = caller_.read_text(call.target, PATH_MAX - 1, ENAMETOOLONG);
  if (!target) return failure_of(target);
  auto name = locator_.read(call.name);
  if (!name) return failure_of(name);
  const auto act = [&](const Place& place) {
    return symlinkat(target->c_str(), place.directory.get(), place.entry().c_str());
  };
  return make(*name, Change::make_link, act, *target);
}

// A socket remembers the path that it was bound by, and programs pass that on. But the kernel resolves it again, so it
// must be one that cannot lead elsewhere by then.
Handler::Outcome Handler::handle(const call::Bind& call) {
  sockaddr_un address{};
  if (call.size > sizeof address ||
      !caller_.read(call.address, std::as_writable_bytes(std::span(&address, 1)).first(call.size)))
    return Reply::proceed;
  if (address.sun_family != AF_UNIX || address.sun_path[0] == '\0') return Reply::proceed;
  auto socket = caller_.descriptor(call.socket);
  auto start = caller_.descriptor(AT_FDCWD);
  if (!socket || !start) return Reply::proceed;
  const Name name{std::move(*start), std::string(address.sun_path, strnlen(address.sun_path, sizeof address.sun_path))};
  return make(name, Change::make_file, [&](const Place& place) -> long {
    const bool can_be_absolute =
        place.path.size() <= sizeof address.sun_path && !state_.rules.is_granted_in_mirror(place.path);
    if (!place.is_straight && can_be_absolute) return bind_to(*socket, place.path);
    if (fchdir((place.is_straight ? name.start : place.directory).get()) != 0) return -1;
    const long result = bind_to(*socket, place.is_straight ? name.text : place.name);
    const int error = errno;
    if (fchdir(state_.own_descriptors.get()) != 0) std::abort();
    errno = error;
    return result;
  });
}

Handler::Outcome Handler::handle(const call::HardLink& call) {
  auto old_name = locator_.read(call.file);
  if (!old_name) return failure_of(old_name);
  auto new_name = locator_.read(call.name);
  if (!new_name) return failure_of(new_name);
  const Shared lock(state_.names);
  auto file = find(*old_name);
  if (!file) return failure_of(file);
  if (auto held = file->hold(); !held) return failure_of(held);
  auto name = find(*new_name);
  if (!name) return failure_of(name);
  if (name->status || file->ends_in_slash || is_left_to_kernel(*name)) return Reply::proceed;

  Verdict verdict = is_left_to_kernel(*file) ? Verdict() : verdict_on(Change::write, *file);
  verdict.tracks_maker = false;
  verdict.add(state_.rules.ask([&](const Judge& judge) { return judge.arrival(file->kind(), name->path); }));
  if (refuses_only(verdict, *file) && are_on_different_mounts(file->file, name->directory))
    return std::unexpected(EXDEV);
  if (auto outcome = settle(verdict)) return *outcome;
  if (linkat(AT_FDCWD, path_through(file->file).c_str(), name->directory.get(), name->entry().c_str(),
             AT_SYMLINK_FOLLOW) != 0)
    return last_errno();
  note_made(*name, verdict);
  return Reply::done;
}

Handler::Outcome Handler::handle(const call::Remove& call) {
  auto name = locator_.read(call.name);
  if (!name) return failure_of(name);
  const Alone lock(state_.names);
  auto place = find(*name);
  if (!place) return failure_of(place);
  if (!place->directory || is_left_to_kernel(*place)) return Reply::proceed;
  if (!place->status) return std::unexpected(ENOENT);
  if (auto outcome =
          settle(state_.rules.ask([&](const Judge& judge) { return judge.change(Change::remove, place->path); })))
    return *outcome;
  if (unlinkat(place->directory.get(), place->entry().c_str(), call.is_directory ? AT_REMOVEDIR : 0) != 0)
    return last_errno();
  state_.rules.forget(*place->status);
  show_in_mirror(*place);
  return Reply::done;
}

Handler::Outcome Handler::handle(const call::Rename& call) {
  auto old_name = locator_.read(call.from);
  if (!old_name) return failure_of(old_name);
  auto new_name = locator_.read(call.to);
  if (!new_name) return failure_of(new_name);
  const Alone lock(state_.names);
  auto from = find(*old_name);
  if (!from) return failure_of(from);
  auto to = find(*new_name);
  if (!to) return failure_of(to);
  if (!from->directory || !to->directory || is_left_to_kernel(*from) || is_left_to_kernel(*to)) return Reply::proceed;
  return rename(*from, *to, call.flags);
}

Handler::Outcome Handler::rename(const Place& from, const Place& to, unsigned flags) {
  const bool exchanges = (flags & RENAME_EXCHANGE) != 0;
  if (exchanges && flags != RENAME_EXCHANGE) return std::unexpected(EINVAL);
  if (!from.status || (exchanges && !to.status)) return std::unexpected(ENOENT);
  if (to.status && (flags & RENAME_NOREPLACE) != 0) return std::unexpected(EEXIST);
  const auto ask = [&](const Place& source, const Place& target) {
    return state_.rules.ask([&](const Judge& judge) {
      return judge.rename(source.kind(), source.path, target.path, target.status.has_value());
    });
  };
  const Verdict there = ask(from, to);
  const Verdict back = exchanges ? ask(to, from) : Verdict();
  Verdict both = there;
  both.add(back);
  if (refuses_only(both, from) && are_on_different_mounts(from.directory, to.directory)) return std::unexpected(EXDEV);
  if (auto outcome = settle(both)) return *outcome;
  if (there.review && !exchanges) return replace_git_config(from, to, *there.review);
  if (both.review) return std::unexpected(EACCES);

  if (renameat2(from.directory.get(), from.entry().c_str(), to.directory.get(), to.entry().c_str(), flags) != 0)
    return last_errno();
  state_.rules.forget(*from.status);
  if (to.status) state_.rules.forget(*to.status);
  note_made(to, there);
  note_made(from, back);
  return Reply::done;
}

// The command can still write to its lock, so it is a copy that is reviewed and put in place.
Handler::Outcome Handler::replace_git_config(const Place& lock, const Place& config, GitConfigOf whose) {
  auto before = content_of(config);
  if (!before) return failure_of(before);
  auto after = content_of(lock);
  if (!after || !lock.status) return std::unexpected(after ? ENOENT : after.error());
  if (auto objection = objection_to_change(*before, *after, whose)) {
    refusals_.push_back({config.path, std::move(*objection)});
    return std::unexpected(EACCES);
  }
  const mode_t mode = config.status ? config.status->stx_mode : (lock.status->stx_mode & 0664) | S_IRUSR;
  if (auto put = put_in_place(config, *after, mode); !put) return failure_of(put);
  unlinkat(lock.directory.get(), lock.name.c_str(), 0);
  state_.rules.forget(*lock.status);
  show_in_mirror(config);
  return Reply::done;
}

}  // namespace srt::launcher
