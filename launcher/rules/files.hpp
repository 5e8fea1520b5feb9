#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace srt::launcher {

enum class Kind : std::uint8_t { absent, unknown, file, directory, link };  // `unknown` could not be examined.

enum class Permission : std::uint8_t { granted, after_chmod, refused };

struct DirectoryEntry {
  std::string name;
  Kind kind;
};

// The host's files as the command would find them. Nothing here follows a final link.
class Files {
 public:
  virtual ~Files() = default;
  [[nodiscard]] virtual Kind kind(const std::string& path) const = 0;  // A stand-in is absent.
  [[nodiscard]] virtual std::optional<std::string> link_target(const std::string& path) const = 0;
  [[nodiscard]] virtual std::optional<std::vector<DirectoryEntry>> list(const std::string& directory) const = 0;
  // Nothing unless it is a regular file that can be read, of at most `limit` bytes.
  [[nodiscard]] virtual std::optional<std::string> read(const std::string& path, std::size_t limit) const = 0;
  [[nodiscard]] virtual Permission may_write(const std::string& path) const = 0;
  [[nodiscard]] virtual bool is_callers(const std::string& path) const = 0;
  // Only planning asks this.
  [[nodiscard]] virtual bool is_character_device(const std::string& /*path*/) const { return false; }
};

// Whether the running command made what is at a path.
using IsOwn = std::function<bool(const std::string& path)>;

struct Link {
  std::string path;
  std::string target;
  std::string onward;  // Of a link that was passed: its path, and the names that were still to come.
};

// Where a path really leads.
struct Resolved {
  // Free of links. If `kind` is absent, the first name that is missing; if unknown, the last that could be examined.
  std::string path;
  Kind kind = Kind::directory;
  std::string whole;                 // `path`, and any names that remain below it.
  std::vector<Link> links;           // Those passed on the way.
  std::vector<std::string> climbed;  // Directories that a `..` left. A link in their place would lead elsewhere.
  bool ends_in_link = false;         // The last name, as spelt, is a link.
  bool stopped_short = false;        // Names remain below `path`, which is then no directory that we can enter.

  [[nodiscard]] bool exists() const { return !stopped_short && (kind == Kind::file || kind == Kind::directory); }
};

[[nodiscard]] Resolved resolve(const Files& files, std::string_view absolute_path);

}  // namespace srt::launcher
