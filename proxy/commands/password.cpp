#include <sys/random.h>

#include <array>

#include "base/base64.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/tenancy/client.hpp"

namespace srt {
namespace {

constexpr std::string_view about_password =
    "Prints a new random password for a workload's clients, and the passwordHash for its match.\n"
    "The hash is a fast one, so it does not protect a password that a person made up.\n";

Result<int> run_password(const CommandLine& /*line*/) {
  std::array<char, 24> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) return fail_errno("cannot get random bytes");
  const std::string password = base64::encode({bytes.data(), bytes.size()}, base64::Alphabet::url);
  return print_and_exit(
      fmt::format("password: {}\npasswordHash: {}\n", password, make_login("", password).password_hash), 0);
}

}  // namespace

Command password_command() { return {.name = "password", .about = about_password, .run = run_password}; }

}  // namespace srt
