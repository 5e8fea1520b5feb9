#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "base/text.hpp"
#include "certs/issue.hpp"
#include "certs/pem.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/os/files.hpp"

namespace srt {
namespace {

constexpr std::uint64_t max_days = 36500;
constexpr std::ptrdiff_t max_name_length = 64;

constexpr std::string_view about_ca =
    "Creates a certificate authority with a P-256 key, for terminating TLS. Neither file may exist.\n";

struct Order {
  std::string certificate_path;
  std::string key_path;
  certs::AuthorityProfile profile;
};

Result<> set_common_name(certs::AuthorityProfile& profile, std::string_view name) {
  const auto length = std::ranges::count_if(name, [](char c) { return (c & 0xc0) != 0x80; });
  const bool has_controls = std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7f; });
  if (length == 0 || length > max_name_length || has_controls) {
    return fail("--common-name needs from 1 to {} printable characters", max_name_length);
  }
  profile.common_name = name;
  return {};
}

Result<> set_lifetime(certs::AuthorityProfile& profile, std::string_view text) {
  const std::uint64_t days = parse_unsigned(text).value_or(0);
  if (days == 0 || days > max_days) return fail("--days needs a number from 1 to {}", max_days);
  profile.lifetime = std::chrono::days(days);
  return {};
}

Result<> permit(certs::AuthorityProfile& profile, std::string_view entry) {
  if (const auto range = IpRange::parse(entry)) {
    profile.permitted_addresses.push_back(*range);
    return {};
  }
  const std::size_t prefix = entry.starts_with("*.") ? 2 : entry.starts_with('.') ? 1 : 0;
  const auto host = Host::parse(entry.substr(prefix));
  if (!host || host->address()) {
    return fail("--permit {}: this is not a name in ASCII, *.name, an address or a CIDR range", entry);
  }
  profile.permitted_names.push_back((prefix > 0 ? "." : "") + host->text());
  return {};
}

Result<Order> order_in(const CommandLine& line) {
  Order order;
  for (const auto& [name, value] : line.options) {
    Result<> taken;
    if (name == "cert") order.certificate_path = value;
    if (name == "key") order.key_path = value;
    if (name == "common-name") taken = set_common_name(order.profile, value);
    if (name == "days") taken = set_lifetime(order.profile, value);
    if (name == "permit") taken = permit(order.profile, value);
    if (!taken) return failure_of(taken);
  }
  if (order.certificate_path.empty() || order.key_path.empty()) return fail("both --cert and --key are needed");
  if (order.certificate_path == order.key_path) return fail("--cert and --key must name different files");
  return order;
}

// The file gets its name only once it is whole.
Result<> create_file(const std::string& path, std::string_view content, mode_t mode) {
  std::string draft = path.substr(0, path.rfind('/') + 1) + ".srt-ca-XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return with_remedy_for_creating(fail_errno("cannot create {}", path), path);
  if (fchmod(file.get(), mode) == 0 && write_all(file.get(), content) && fsync(file.get()) == 0 &&
      rename_without_replacing(draft, path)) {
    return {};
  }
  const auto failure = errno == EEXIST ? fail("{} exists already; remove it or choose another name", path)
                                       : fail_errno("cannot write {}", path);
  unlink(draft.c_str());
  return failure;
}

Result<> create_authority(const Order& order) {
  auto signer = certs::issue_authority(order.profile, certs::current_time());
  if (!signer) return failure_of(signer);
  auto certificate = certs::to_pem(signer->certificate.get());
  if (!certificate) return failure_of(certificate);
  auto key = certs::to_pem(signer->key.get());
  if (!key) return failure_of(key);

  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);  // An interrupt must not leave half of the pair.
  if (auto created = create_file(order.certificate_path, *certificate, 0644); !created) return created;
  auto created = create_file(order.key_path, *key, 0600);
  if (!created) unlink(order.certificate_path.c_str());
  return created;
}

Result<int> run_ca(const CommandLine& line) {
  auto order = order_in(line);
  if (!order) return failure_of(order);
  auto created = create_authority(*order);
  return created ? Result<int>(0) : failure_of(created);
}

}  // namespace

Command ca_command() {
  return {.name = "ca",
          .synopsis = "--cert FILE --key FILE [OPTION]...",
          .about = about_ca,
          .flags = {Flag{"cert", "FILE", "where to write the certificate"},
                    Flag{"key", "FILE", "where to write the key, with mode 0600"},
                    Flag{"common-name", "NAME", "the authority's name (default: srt-proxy CA)"},
                    Flag{"days", "N", "how long it is valid (default: 3650)"},
                    Flag{"permit", "ENTRY", "sign only for this domain, *.domain, address or CIDR range (repeatable)"}},
          .repeatable = {"permit"},
          .run = run_ca};
}

}  // namespace srt
