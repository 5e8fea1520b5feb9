#include "launcher/plan/mitm_socket.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_socket_path = 103;  // What fits in a socket address on any system.

std::string absolute_socket_path(std::string_view text, const Plan& plan) {
  if (!text.starts_with("~/")) return seen_from(plan.directory, text);
  return join(find_variable(plan.proxy.environment, "HOME").value_or(""), text.substr(2));
}

}  // namespace

// A guard on the socket would last only until its server made a new one, so a name that the command could then take
// is not looked up again.
void place_mitm_socket(Plan& plan, const FilesystemSettings& settings, const Files& files) {
  MitmSocket& socket = *plan.proxy.mitm_socket;
  const Resolved resolved = resolve(files, socket.path);
  const bool passes_writable_link = plan.files.rules.has_link_in_writable_tree(resolved);
  const auto can_be_swapped = [&](const std::string& path) {
    return plan.files.rules.is_in_writable_tree(parent_of(path));
  };
  const bool is_exposed = passes_writable_link || plan.files.rules.is_in_writable_tree(resolved.path) ||
                          std::ranges::any_of(resolved.climbed, can_be_swapped);
  if (!is_exposed && socket.path.size() <= max_socket_path) return;
  const bool may_be_planted = passes_writable_link && confines_writes(settings);
  if (resolved.exists() && !may_be_planted) {
    socket = {resolved.path, MitmSocket::Reach::pinned};
    return;
  }
  socket.reach = MitmSocket::Reach::never;
  plan.warnings.push_back(fmt::format("the domains of mitmProxy are out of reach: {} {}", socket.path,
                                      may_be_planted ? "passes through a link in a writable tree" : "does not exist"));
}

Result<std::string> vet_late_socket(std::string_view text, const Plan& plan, const Files& files) {
  std::string path = absolute_socket_path(text, plan);
  if (path.size() > max_socket_path) return fail("is longer than {} bytes", max_socket_path);
  // Going up from a directory of the command's would pass through a link, were it to put one there.
  if (std::ranges::count(split(path, '/'), "..") > 0) return fail("has a .. in it");
  // /proc has links into the sandbox, and means something else to each process.
  const auto is_exposed = [&](std::string_view name) {
    return plan.files.rules.is_in_writable_tree(name) || is_within(name, "/proc");
  };
  const Resolved resolved = resolve(files, path);
  if (is_exposed(resolved.path) || std::ranges::any_of(resolved.links, is_exposed, &Link::path)) {
    return fail("is where the command can write");
  }
  return path;
}

}  // namespace srt::launcher
