// The calls that change a file without opening it. Landlock sees none but the first, so we make even those that need no
// verdict.
#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

#include <array>

#include "launcher/linux/broker/handler.hpp"

namespace srt::launcher {
namespace {

using Times = std::array<timespec, 2>;

bool is_open_for_writing(const Fd& file) {
  const int access = fcntl(file.get(), F_GETFL) & O_ACCMODE;
  return access == O_WRONLY || access == O_RDWR;
}

Change change_to_owners_rights(unsigned rights) {
  return (rights & (R_OK | X_OK)) == (R_OK | X_OK) ? Change::alter : Change::shut;
}

bool is_probe(const Place& place, mode_t new_mode) {
  return place.status && place.is(S_IFREG) && ((place.status->stx_mode ^ new_mode) & ALLPERMS) == S_IXUSR;
}

// An access list sets the mode too. The owner's entry is the first, after a version and a tag.
Change change_by_attribute(std::string_view name, std::span<const std::byte> value) {
  constexpr std::size_t owners_rights = 6;
  if (name != "system.posix_acl_access" || value.size() <= owners_rights) return Change::alter;
  return change_to_owners_rights(std::to_integer<unsigned>(value[owners_rights]));
}

OrErrno<Times> read_times(const CallingThread& caller, const call::SetTimes& call) {
  using enum call::SetTimes::Unit;
  if (call.times == 0) return Times{{{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}}};
  std::array<long, 4> numbers{};
  const auto bytes = std::as_writable_bytes(std::span(numbers).first(call.unit == seconds ? 2 : 4));
  if (auto read = caller.read(call.times, bytes); !read) return failure_of(read);
  if (call.unit == seconds) return Times{{{numbers[0], 0}, {numbers[1], 0}}};
  const auto is_fraction = [](long microseconds) { return microseconds >= 0 && microseconds < 1'000'000; };
  if (call.unit == microseconds && (!is_fraction(numbers[1]) || !is_fraction(numbers[3])))
    return std::unexpected(EINVAL);
  const long scale = call.unit == microseconds ? 1000 : 1;
  return Times{{{numbers[0], numbers[1] * scale}, {numbers[2], numbers[3] * scale}}};
}

}  // namespace

Handler::Outcome Handler::alter(const Operand& operand, Change change, const std::function<long(const Fd&)>& act,
                                std::optional<mode_t> new_mode) {
  auto name = locator_.read(operand);
  if (!name) return failure_of(name);
  const bool acts = state_.plan.files.is_brokered;
  // It was judged when it was opened. This is how archives are unpacked, so it saves much.
  if (name->text.empty() && is_open_for_writing(name->start))
    return acts && is_waiting() ? outcome_of(act(name->start)) : std::unexpected(ESRCH);
  name->follows_link = name->follows_link || name->text.ends_with('/');
  const Shared lock(state_.names);
  auto place = find(*name);
  if (!place) return failure_of(place);
  if (auto held = place->hold(); !held) return failure_of(held);
  if (place->ends_in_slash && !place->is(S_IFDIR)) return std::unexpected(ENOTDIR);
  if (change == Change::shut && !place->is(S_IFDIR)) change = Change::alter;
  if (new_mode && is_probe(*place, *new_mode)) change = Change::probe;
  if (auto outcome = settle(is_left_to_kernel(*place) ? Verdict() : verdict_on(change, *place))) return *outcome;
  return outcome_of(act(place->file));
}

Handler::Outcome Handler::handle(const call::Truncate& call) {
  return alter(call.file, Change::write,
               [&](const Fd& file) { return truncate(path_through(file).c_str(), call.size); });
}

Handler::Outcome Handler::handle(const call::SetMode& call) {
  // The caller may be about to execute it, so another thread that has just handed it over must have closed it.
  if ((call.mode & S_IXUSR) != 0) const Alone pause(state_.names);
  const auto act = [&](const Fd& file) -> long {
    if (!call.file.path) return fchmod(file.get(), call.mode);
    if (!S_ISLNK(status_of(file).st_mode)) return chmod(path_through(file).c_str(), call.mode);
    errno = EOPNOTSUPP;
    return -1;
  };
  return alter(call.file, change_to_owners_rights(call.mode >> 6), act, call.mode);
}

Handler::Outcome Handler::handle(const call::SetOwner& call) {
  return alter(call.file, Change::alter,
               [&](const Fd& file) { return fchownat(file.get(), "", call.user, call.group, AT_EMPTY_PATH); });
}

Handler::Outcome Handler::handle(const call::SetTimes& call) {
  auto times = read_times(caller_, call);
  if (!times) return failure_of(times);
  return alter(call.file, Change::alter,
               [&](const Fd& file) { return utimensat(file.get(), "", times->data(), AT_EMPTY_PATH); });
}

Handler::Outcome Handler::handle(const call::SetAttribute& call) {
  auto name = caller_.read_text(call.name, XATTR_NAME_MAX, ERANGE);
  if (!name) return failure_of(name);
  if (call.size > XATTR_SIZE_MAX) return std::unexpected(E2BIG);
  std::vector<std::byte> value(call.size);
  if (auto read = caller_.read(call.value, value); !read) return failure_of(read);
  return alter(call.file, change_by_attribute(*name, value), [&](const Fd& file) {
    return setxattr(path_through(file).c_str(), name->c_str(), value.data(), value.size(), call.flags);
  });
}

Handler::Outcome Handler::handle(const call::RemoveAttribute& call) {
  auto name = caller_.read_text(call.name, XATTR_NAME_MAX, ERANGE);
  if (!name) return failure_of(name);
  return alter(call.file, Change::alter,
               [&](const Fd& file) { return removexattr(path_through(file).c_str(), name->c_str()); });
}

Handler::Outcome Handler::handle(const call::SetFlags& call) {
  fsxattr value{};
  const std::size_t size = call.request == FS_IOC_FSSETXATTR ? sizeof value : sizeof(int);
  if (auto read = caller_.read(call.value, std::as_writable_bytes(std::span(&value, 1)).first(size)); !read)
    return failure_of(read);
  return alter(call.file, Change::alter, [&](const Fd& file) { return ioctl(file.get(), call.request, &value); });
}

// It is a question, so a no is not reported.
Handler::Outcome Handler::handle(const call::MayWrite& call) {
  const auto name = locator_.read(call.file);
  const Shared lock(state_.names);
  const auto place = name ? find(*name) : std::unexpected(name.error());
  if (!place || !place->status || is_left_to_kernel(*place)) return Reply::proceed;
  const Verdict verdict = verdict_on(place->is(S_IFDIR) ? Change::alter : Change::write, *place);
  if (verdict.allows() || (place->is(S_IFDIR) && state_.rules.leads_to_late_grant(place->path))) return Reply::proceed;
  return std::unexpected(verdict.refusals.front().is_outside_grants ? EROFS : EACCES);
}

}  // namespace srt::launcher
