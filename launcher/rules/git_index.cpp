#include "launcher/rules/git_index.hpp"

#include <algorithm>
#include <cstdint>

namespace srt::launcher {
namespace {

constexpr std::size_t header_size = 12;
constexpr std::size_t status_size = 40;
constexpr std::uint32_t has_more_flags = 0x4000;
constexpr std::size_t longest_told = 0xfff;
constexpr std::size_t max_expansion = 16;  // Of the paths of version 4, against the file's size.

// Past the end it gives nothing, and remembers that.
struct IndexReader {
  std::string_view rest;
  bool is_whole = true;

  std::string_view take(std::size_t size) {
    is_whole = is_whole && size <= rest.size();
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::uint32_t number(std::size_t size) {
    std::uint32_t value = 0;
    for (const unsigned char byte : take(size)) value = value << 8 | byte;
    return value;
  }

  std::size_t variable_number() {
    std::size_t value = 0;
    for (std::uint32_t byte = number(1);; byte = number(1)) {
      value += byte & 0x7f;
      if (byte < 0x80) return value;
      value = (value + 1) << 7;
    }
  }

  // Version 4 says how much of the previous path to drop. The others pad each entry to a multiple of 8 bytes.
  std::string entry(std::uint32_t version, std::size_t hash_size, std::string_view previous) {
    const std::size_t before = rest.size();
    take(status_size + hash_size);
    const std::uint32_t flags = number(2);
    if ((flags & has_more_flags) != 0) take(2);
    std::string path(version == 4 ? previous.substr(0, previous.size() - variable_number()) : "");
    path += take(rest.find('\0'));
    take(version == 4 ? 1 : 8 - ((before - rest.size()) % 8));
    is_whole = is_whole && !path.empty() && std::min(path.size(), longest_told) == (flags & longest_told);
    return path;
  }
};

}  // namespace

// Only the repository's configuration says whether it uses SHA-1 or SHA-256, but the wrong size does not parse.
std::optional<GitIndex> GitIndex::parse(std::string_view bytes) {
  return parse(bytes, 20).or_else([&] { return parse(bytes, 32); });
}

std::optional<GitIndex> GitIndex::parse(std::string_view bytes, std::size_t hash_size) {
  IndexReader reader{bytes};
  if (bytes.size() < header_size || reader.take(4) != "DIRC") return std::nullopt;
  const std::uint32_t version = reader.number(4);
  if (version < 2 || version > 4) return std::nullopt;
  GitIndex index;
  std::vector<std::string>& paths = index.paths_;
  std::size_t total_size = 0;
  for (std::uint32_t left = reader.number(4); left > 0; --left) {
    paths.push_back(reader.entry(version, hash_size, paths.empty() ? std::string_view() : paths.back()));
    total_size += paths.back().size();
    if (!reader.is_whole || total_size > max_expansion * bytes.size()) return std::nullopt;
  }
  while (reader.rest.size() > 32) {  // Extensions, up to the checksum.
    if (reader.take(4) == "link") return std::nullopt;
    reader.take(reader.number(4));
  }
  return std::ranges::is_sorted(paths) ? std::optional(std::move(index)) : std::nullopt;
}

bool GitIndex::has_file(std::string_view path) const { return std::ranges::binary_search(paths_, path); }

bool GitIndex::has_file_within(std::string_view directory) const {
  const std::string start = std::string(directory) + '/';
  const auto next = std::ranges::lower_bound(paths_, start);
  return next != paths_.end() && next->starts_with(start);
}

}  // namespace srt::launcher
