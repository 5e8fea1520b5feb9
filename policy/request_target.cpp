#include "policy/request_target.hpp"

#include <vector>

#include "base/text.hpp"

namespace srt {
namespace {

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

// 1 for `.`, 2 for `..`, and 0 for any other segment.
int dots_in(std::string_view segment) {
  int dots = 0;
  for (; !segment.empty(); ++dots) {
    const bool escaped = starts_with_ignoring_case(segment, "%2e");
    if (dots == 2 || (!escaped && segment.front() != '.')) return 0;
    segment.remove_prefix(escaped ? 3 : 1);
  }
  return dots;
}

}  // namespace

bool is_ambiguous(std::string_view target) {
  auto path = path_of(target);
  if (path.starts_with("//") || path.contains('\\')) return true;
  while (!path.empty()) {
    if (dots_in(take_until(path, '/')) != 0) return true;
  }
  return false;
}

std::string normalised(std::string_view target) {
  if (!is_ambiguous(target)) return std::string(target);
  std::string path(path_of(target));
  std::ranges::replace(path, '\\', '/');

  const auto segments = split(path, '/');
  std::vector<std::string_view> kept;
  for (const auto segment : segments) {
    const int dots = dots_in(segment);
    if (dots == 2 && !kept.empty()) kept.pop_back();
    if (dots == 0 && !(segment.empty() && kept.empty())) kept.push_back(segment);
  }
  if (kept.empty() || dots_in(segments.back()) != 0) kept.emplace_back();  // It names a directory.

  std::string result;
  for (const auto segment : kept) result.append("/").append(segment);
  return result.append(target.substr(path.size()));
}

}  // namespace srt
