#include "launcher/linux/broker/calling_thread.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>

#include <bit>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/privileges.hpp"

namespace srt::launcher {
namespace {

constexpr unsigned pidfd_of_thread = O_EXCL;  // Linux 6.9.

// Yama, and a caller that is not dumpable, ask for a capability. We hold it for no longer than this.
long as_tracer_if_need_be(const auto& look) {
  long result = look();
  if (result >= 0 || (errno != EPERM && errno != EACCES) || !keep_only_tracing(true)) return result;
  result = look();
  const int error = errno;
  if (!keep_only_tracing(false)) std::abort();
  errno = error;
  return result;
}

// The kernel escapes line breaks in the one field that the command chooses.
std::string_view status_field(std::string_view status, std::string_view name) {
  while (!status.empty()) {
    std::string_view line = take_until(status, '\n');
    if (take_until(line, ':') == name) return trimmed(line);
  }
  return {};
}

}  // namespace

void CallingThread::become(pid_t id) {
  if (std::exchange(id_, id) == id) return;
  process_.reset();
  directory_.reset();
  status_.reset();
}

OrErrno<> CallingThread::read(Address address, std::span<std::byte> buffer) const {
  const iovec here{buffer.data(), buffer.size()};
  const iovec there{std::bit_cast<void*>(static_cast<std::uintptr_t>(address)), buffer.size()};
  const long size = as_tracer_if_need_be([&] { return process_vm_readv(id_, &here, 1, &there, 1, 0); });
  if (size < 0) return last_errno();
  return std::cmp_equal(size, buffer.size()) ? OrErrno<>() : std::unexpected(EFAULT);
}

// No read crosses a page, since the next may not be mapped.
OrErrno<std::string> CallingThread::read_text(Address address, std::size_t limit, int if_too_long) const {
  constexpr std::size_t page = 4 * kib;
  constexpr std::size_t usual = 256;
  std::string text;
  while (text.size() <= limit) {
    const std::size_t known = text.size();
    text.resize(known + std::min(known + usual, page - ((address + known) % page)));
    if (auto done = read(address + known, std::as_writable_bytes(std::span(text)).subspan(known)); !done)
      return failure_of(done);
    const std::size_t end = text.find('\0', known);
    if (end == std::string::npos) continue;
    text.resize(end);
    if (end <= limit) return text;
  }
  return std::unexpected(if_too_long);
}

OrErrno<Fd> CallingThread::descriptor(int number) {
  const auto fetch = [&] {
    if (number == AT_FDCWD) return open_entry("cwd", O_PATH);
    return syscall(SYS_pidfd_getfd, process_.get(), number, 0);
  };
  if (number != AT_FDCWD && !process_) process_ = open_process();
  long fd = as_tracer_if_need_be(fetch);
  if (fd < 0 && errno == ESRCH) {  // It was opened for an earlier thread with this id.
    process_ = open_process();
    fd = as_tracer_if_need_be(fetch);
  }
  if (fd < 0) return last_errno();
  return Fd(static_cast<int>(fd));
}

Fd CallingThread::open_process() {
  Fd thread(static_cast<int>(syscall(SYS_pidfd_open, id_, pidfd_of_thread)));
  if (thread || errno != EINVAL) return thread;
  const auto leader = parse_unsigned(status_field(status().value_or(""), "Tgid"));
  return Fd(static_cast<int>(syscall(SYS_pidfd_open, leader.value_or(id_), 0)));
}

// What was opened for an earlier thread with this id no longer works.
long CallingThread::open_entry(const char* name, int flags) {
  const long fd = directory_ ? openat(directory_.get(), name, flags | O_CLOEXEC) : -1;
  if (fd >= 0) return fd;
  directory_.reset(openat(proc_.get(), std::to_string(id_).c_str(), O_PATH | O_CLOEXEC));
  return directory_ ? openat(directory_.get(), name, flags | O_CLOEXEC) : -1;
}

OrErrno<std::string_view> CallingThread::status() {
  const auto read_status = [&] {
    return status_ ? pread(status_.get(), status_text_.data(), status_text_.size(), 0) : -1;
  };
  ssize_t size = read_status();
  if (size < 0) {
    status_.reset(static_cast<int>(open_entry("status", O_RDONLY)));
    size = read_status();
  }
  if (size < 0) return last_errno();
  return std::string_view(status_text_.data(), size);
}

OrErrno<mode_t> CallingThread::umask() {
  auto text = status();
  if (!text) return failure_of(text);
  const auto mask = parse_unsigned(status_field(*text, "Umask"), 8);
  return mask ? OrErrno<mode_t>(static_cast<mode_t>(*mask)) : std::unexpected(ESRCH);
}

OrErrno<std::string> CallingThread::own_directory(bool of_thread, bool in_sandbox) {
  auto text = status();
  if (!text) return failure_of(text);
  // Each lists its ids from the host's namespace inwards.
  const auto id = [&](std::string_view field) {
    const auto ids = split(status_field(*text, field), '\t');
    return in_sandbox ? ids.back() : ids.front();
  };
  return of_thread ? fmt::format("{}/task/{}", id("NStgid"), id("NSpid")) : std::string(id("NStgid"));
}

// A signal to a whole process goes to its first thread, unless that blocks it.
bool CallingThread::has_signal_to_handle() {
  const std::string_view text = status().value_or("");
  const auto signals = [&](std::string_view field) {
    return parse_unsigned(status_field(text, field), 16).value_or(0);
  };
  const bool is_first = parse_unsigned(status_field(text, "Tgid")) == static_cast<std::uint64_t>(id_);
  return ((signals("SigPnd") | (is_first ? signals("ShdPnd") : 0)) & ~signals("SigBlk")) != 0;
}

// Any other mount namespace needs a user namespace first.
bool CallingThread::is_in_our_namespaces() const {
  return read_link(fmt::format("{}/ns/user", id_), proc_.get()) == read_link("self/ns/user", proc_.get());
}

}  // namespace srt::launcher
