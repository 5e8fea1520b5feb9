#include "launcher/linux/broker/handler.hpp"

#include <sys/ioctl.h>

namespace srt::launcher {

void Handler::answer(const seccomp_notif& notification) {
  id_ = notification.id;
  is_free_ = false;
  caller_.become(static_cast<pid_t>(notification.pid));
  const Call call = decode_call(notification.data);
  // The paths of a nested namespace are not ours to read. There are none where the broker makes the calls.
  const bool is_nested = state_.plan.nested_user_namespaces && !caller_.is_in_our_namespaces();
  Outcome outcome =
      is_nested ? Reply::proceed : std::visit([this](const auto& each) { return handle(each); }, call.request);
  if (!state_.plan.files.is_brokered && refusals_.empty()) outcome = Reply::proceed;

  // Before the answer, so that the supervisor has them all when the command ends.
  for (const Verdict::Refusal& refusal : std::exchange(refusals_, {})) {
    state_.reports.send(Message::Type::refused, 0,
                        fmt::format("{}{}{}{}{}", call.name, '\0', refusal.path, '\0', refusal.rule));
  }
  count_as_free();
  if (outcome == Reply::sent) return;
  seccomp_notif_resp response{.id = id_};
  if (!outcome) response.error = -outcome.error();
  if (outcome == Reply::proceed) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  ioctl(state_.listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
Handler::Outcome Handler::handle(const call::Invalid& /*call*/) { return std::unexpected(EINVAL); }

bool Handler::is_waiting() const { return ioctl(state_.listener.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &id_) == 0; }

void Handler::count_as_free() {
  if (!std::exchange(is_free_, true)) ++state_.free_threads;
}

// Each thread has a umask of its own.
OrErrno<> Handler::adopt_umask() {
  auto mask = caller_.umask();
  if (!mask) return failure_of(mask);
  if (std::exchange(umask_, *mask) != *mask) umask(*mask);
  return {};
}

// A mirror is read-only, so a granted name in one is looked up again in the host's directory.
OrErrno<Place> Handler::find(const Name& name) {
  auto place = locator_.locate(name);
  if (!is_waiting()) return std::unexpected(ESRCH);
  if (!place || !place->directory || !state_.rules.is_granted_in_mirror(place->path)) return place;
  place->directory = state_.host.open(std::string(parent_of(place->path)), O_PATH | O_DIRECTORY);
  if (!place->directory) return last_errno();
  place->status = status_at(place->directory.get(), place->name);
  place->is_straight = false;
  if (place->is(S_IFCHR) || place->is(S_IFBLK)) return std::unexpected(EACCES);  // As on the sandbox's own mounts.
  return place;
}

// What is private to the sandbox, and what it was given.
bool Handler::is_left_to_kernel(const Place& place) const {
  const std::string& path = place.path;
  if (!path.starts_with('/') || is_within(path, "/proc") || is_within(path, "/dev/shm") || is_within(path, "/dev/pts"))
    return true;
  if (is_within(path, "/dev") && place.is(S_IFCHR)) return true;
  if (!place.directory && place.status && std::ranges::count(state_.streams, FileId(*place.status)) > 0) return true;
  return state_.plan.files.region_of(path).is_temporary;
}

// For a change to the file itself.
Verdict Handler::verdict_on(Change change, const Place& place) {
  if (!place.status) return {};
  const struct statx& status = *place.status;
  if (place.is_unlinked && status.stx_nlink == 0) return {};  // No rule can name it.
  Verdict verdict = state_.rules.ask([&](const Judge& judge) { return judge.change(change, place.path); });
  const bool has_other_names = !place.is(S_IFDIR) && (status.stx_nlink > 1 || place.is_unlinked);
  if (verdict.allows() && has_other_names) verdict.add(state_.rules.ask_of_other_names(status, place.path));
  return verdict;
}

std::optional<Handler::Outcome> Handler::settle(Verdict verdict) {
  if (verdict.allows()) return state_.plan.files.is_brokered ? std::nullopt : std::optional<Outcome>(Reply::proceed);
  refusals_ = std::move(verdict.refusals);
  return std::unexpected(refusals_.front().is_outside_grants ? EROFS : EACCES);
}

void Handler::note_made(const Place& place, const Verdict& verdict) {
  const auto status = verdict.tracks_maker ? status_at(place.directory.get(), place.name) : std::nullopt;
  if (status) state_.rules.note_made(*status);
  show_in_mirror(place);
}

void Handler::show_in_mirror(const Place& place) {
  if (!state_.rules.is_granted_in_mirror(place.path)) return;
  const std::lock_guard lock(state_.init_mutex);
  if (state_.init.send(Message::Type::refresh, 0, parent_of(place.path)))
    std::ignore = state_.init.receive(Channel::Wait::yes);
}

}  // namespace srt::launcher
