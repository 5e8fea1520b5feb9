#include "launcher/rules/files.hpp"

#include <algorithm>
#include <ranges>

#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_links = 40;  // As in the kernel.

void push_names(std::vector<std::string>& stack, std::string_view path) {
  stack.reserve(stack.size() + std::ranges::count(path, '/') + 1);
  while (!path.empty()) {
    const std::string_view name = name_of(path);
    if (!name.empty()) stack.emplace_back(name);
    path.remove_suffix(std::min(path.size(), name.size() + 1));
  }
}

std::string with_names(std::string path, const std::vector<std::string>& stack) {
  for (const std::string& name : std::views::reverse(stack)) {
    if (name == "..") path.resize(parent_of(path).size());
    if (name != "." && name != "..") path = join(path, name);
  }
  return path;
}

}  // namespace

Resolved resolve(const Files& files, std::string_view absolute_path) {
  Resolved result{.path = "/"};
  std::vector<std::string> remaining;
  push_names(remaining, absolute_path);
  while (!remaining.empty() && result.kind == Kind::directory) {
    const std::string name = std::move(remaining.back());
    remaining.pop_back();
    if (name == "..") {
      result.climbed.push_back(result.path);
      result.path.resize(parent_of(result.path).size());
    }
    if (name == "." || name == "..") continue;

    std::string next = join(result.path, name);
    const Kind kind = files.kind(next);
    if (kind == Kind::unknown) {
      result.kind = kind;
      remaining.push_back(name);
    } else if (kind != Kind::link) {
      result.path = std::move(next);
      result.kind = kind;
    } else if (auto target = files.link_target(next); target && result.links.size() < max_links) {
      result.ends_in_link |= remaining.empty();
      if (target->starts_with('/')) result.path = "/";
      const bool climbs = std::ranges::count(remaining, "..") > 0;
      result.links.push_back({next, *target, climbs ? next : with_names(next, remaining)});
      push_names(remaining, *target);
    } else {  // A loop leads nowhere for as long as its links stay in place.
      result.path = std::move(next);
      result.kind = Kind::link;
    }
  }
  result.stopped_short = !remaining.empty();
  result.whole = with_names(result.path, remaining);
  return result;
}

}  // namespace srt::launcher
