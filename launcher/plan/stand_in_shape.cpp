#include "launcher/plan/stand_in_shape.hpp"

#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

using Shape = StandIn::Shape;

// Git fails or complains if one of these is a socket.
bool is_opened_by_git(std::string_view path) {
  const std::string_view name = name_of(path);
  return path.contains("/.git/") && (name == "config" || name == "config.worktree" || name == "commondir");
}

bool is_opened_on_host(std::string_view path, std::string_view home) {
  return is_opened_by_git(path) || (parent_of(path) == home && name_of(path).starts_with('.'));
}

}  // namespace

Shape shape_for_absent(std::string_view path, bool is_directory, std::string_view home) {
  if (is_directory) return Shape::directory;
  return is_opened_on_host(path, home) ? Shape::file : Shape::socket;
}

}  // namespace srt::launcher
