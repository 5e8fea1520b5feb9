#include "ctl/dangers.hpp"

#include <algorithm>
#include <array>

namespace srt::ctl {

bool lies_in(std::string_view path, std::string_view tree) {
  if (tree.empty()) return false;
  return tree == "/" || (path.starts_with(tree) && (path.size() == tree.size() || path[tree.size()] == '/'));
}

std::string_view danger_of(const Host& host) {
  if (host.is_localhost_name() || (host.address() && host.address()->is_loopback()))
    return "it leads to the services of this machine";
  if (host.address())
    return "a listed address skips the address check, and may be a metadata service or a private host";
  constexpr std::array private_endings{".internal", ".local", ".lan", ".corp", ".home.arpa"};
  const auto ends_it = [&](const char* ending) { return host.text().ends_with(ending); };
  if (!host.text().contains('.') || std::ranges::any_of(private_endings, ends_it))
    return "it is a name of a private network";
  return "";
}

std::string_view danger_of_writing(std::string_view path, const Places& places) {
  constexpr std::array system{"/bin", "/boot", "/etc",  "/lib", "/lib64", "/nix",
                              "/opt", "/run",  "/sbin", "/sys", "/usr",   "/var"};
  const auto overlaps = [&](std::string_view tree) { return lies_in(path, tree) || lies_in(tree, path); };
  if (lies_in(places.home, path)) return "it holds all of your home";
  if (std::ranges::any_of(places.programs, overlaps)) return "programs are run from there";
  const bool is_in_home = lies_in(path, places.home) && places.home != "/";
  if (!is_in_home && std::ranges::any_of(system, overlaps)) return "it is part of the system";
  if (path.substr(is_in_home ? places.home.size() : 0).contains("/."))
    return "programs outside the sandbox may obey what is there";
  return "";
}

}  // namespace srt::ctl
