#include "policy/rule_path.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "policy/percent.hpp"
#include "policy/request_target.hpp"

namespace srt {
namespace {

std::string with_single_slashes(std::string path) {
  const auto repeats = std::ranges::unique(path, [](char a, char b) { return a == '/' && b == '/'; });
  path.erase(repeats.begin(), repeats.end());
  return path;
}

bool is_plain_text(std::string_view text) {
  while (!text.empty()) {
    const auto character = take_code_point(text);
    if (!character || *character < ' ' || (*character >= 0x7f && *character <= 0x9f)) return false;
  }
  return true;
}

// A server that decodes twice would find a dot or a separator.
bool hides_structure(std::string_view decoded) {
  for (auto at = decoded.find('%'); at != std::string_view::npos; at = decoded.find('%', at + 1)) {
    for (const auto* escape : {"%2e", "%2f", "%5c"}) {
      if (starts_with_ignoring_case(decoded.substr(at), escape)) return true;
    }
  }
  return false;
}

// Some servers drop a `;` and the rest of its segment, and some the rest of the path.
bool has_one_reading(std::string_view decoded) {
  if (!is_plain_text(decoded) || decoded.contains('\\') || hides_structure(decoded)) return false;
  auto segments = take_until(decoded, ';');
  if (decoded.contains('/')) return false;
  while (!segments.empty()) {
    const auto segment = take_until(segments, '/');
    if (segment == "." || segment == "..") return false;
  }
  return true;
}

}  // namespace

std::optional<RequestPath> RequestPath::of(std::string_view target) {
  if (target == "*") return RequestPath("/");
  const auto path = target.substr(0, target.find('?'));
  if (!path.starts_with('/') || path.contains('#') || is_ambiguous(path) || !has_whole_escapes(path)) {
    return std::nullopt;
  }
  auto decoded = percent_decoded(path);
  if (!has_one_reading(decoded)) return std::nullopt;
  return RequestPath(with_single_slashes(std::move(decoded)));
}

PathPattern::PathPattern(std::string_view written, Reading reading) {
  // The glob decodes the rest, once it knows which characters are wildcards.
  const auto whole = with_single_slashes(percent_decoded(written, "*?[]%"));
  std::string_view stem = whole;
  while (stem.ends_with('/') || stem.ends_with("/**")) stem = stem.substr(0, stem.rfind('/'));
  if (stem.empty()) return;

  glob_.emplace(stem, reading);
  if (reading == Reading::broad) {
    boundaries_ = "/.;";
  } else if (!glob_->has_wildcard() || stem.size() < whole.size()) {
    boundaries_ = "/";
  }
}

std::string without_wildcards(std::string_view path) {
  return percent_encoded(path, [](char c) { return !std::string_view("*?[]{}").contains(c); });
}

}  // namespace srt
