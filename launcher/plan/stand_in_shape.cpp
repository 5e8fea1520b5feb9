#include "launcher/plan/stand_in_shape.hpp"

#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

using Shape = StandIn::Shape;

// Git fails or complains if one of these is a socket.
bool is_opened_by_git(std::string_view path) {
  const std::string_view name = name_of(path);
  return path.contains("/.git/") &&
         (name == "hooks" || name == "config" || name == "config.worktree" || name == "commondir");
}

bool is_opened_on_host(std::string_view path, std::string_view home) {
  return path == default_temporary_directory || is_opened_by_git(path) ||
         (parent_of(path) == home && name_of(path).starts_with('.'));
}

}  // namespace

Shape shape_for_absent(const Resolved& missing, std::string_view home) {
  if (!is_opened_on_host(missing.path, home)) return Shape::socket;
  const std::string_view name = name_of(missing.path);
  if (is_opened_by_git(missing.path)) return name == "hooks" ? Shape::directory : Shape::file;
  const bool is_directory =
      missing.stopped_short || missing.path == default_temporary_directory || name == ".vscode" || name == ".idea";
  return is_directory ? Shape::directory : Shape::file;
}

Shape shape_for_removed(std::string_view path, Shape before, std::string_view home) {
  const bool is_directory_of_git = before == Shape::directory && path.contains("/.git/");
  return is_directory_of_git || is_opened_on_host(path, home) ? before : Shape::socket;
}

}  // namespace srt::launcher
