#include "launcher/linux/host_secrets.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/random.h>

#include <cstring>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/report.hpp"

namespace srt::launcher {
namespace {

std::expected<std::string, ReadFailure> read_secret(const std::string& path, std::size_t limit) {
  const Fd place = open_without_links(AT_FDCWD, path, O_PATH);  // Opening a device or a FIFO has effects.
  if (place && !S_ISREG(status_of(place).st_mode)) return std::unexpected(ReadFailure::not_regular);
  const Fd file = open_without_links(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file) return std::unexpected(ReadFailure::unreadable);
  auto content = read_all(file.get(), limit);
  if (content) return std::move(*content);
  const bool is_too_large = std::cmp_greater(status_of(file).st_size, limit);
  return std::unexpected(is_too_large ? ReadFailure::too_large : ReadFailure::unreadable);
}

void fill_randomly(std::span<std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t size = getrandom(bytes.data(), bytes.size(), 0);
    if (size < 0 && errno != EINTR) _exit(give_up(fail_errno("cannot get random bytes").error()));
    if (size > 0) bytes = bytes.subspan(size);
  }
}

}  // namespace

Result<> prepare_for_secrets(const CredentialSettings& credentials) {
  if (!has_entries(credentials)) return {};
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot keep secrets out of core dumps");
  for (char** variable = environ; *variable != nullptr; ++variable) {
    std::string_view value = *variable;
    const std::string_view name = take_until(value, '=');
    if (value.empty() || std::ranges::count(credentials.env_vars, name, &CredentialEntry::name) == 0) continue;
    explicit_bzero(*variable + name.size() + 1, value.size());
  }
  return {};
}

Result<std::string> read_sentinel_key(const std::string& path) {
  constexpr std::size_t shortest = 16;
  auto key = read_file(path, kib);
  if (key && key->size() < shortest) return fail("{} has fewer than {} bytes", path, shortest);
  return key;
}

SecretSource host_secret_source() { return {read_secret, fill_randomly}; }

}  // namespace srt::launcher
