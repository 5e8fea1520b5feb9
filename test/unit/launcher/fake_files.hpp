#pragma once

#include <map>
#include <string>
#include <vector>

#include "launcher/rules/files.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {

// A tree made from lines such as "/a/file", "/a/directory/" and "/a/link -> target".
class FakeFiles final : public Files {
 public:
  explicit FakeFiles(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) add(line);
  }

  [[nodiscard]] Kind kind(const std::string& path) const override {
    examined.push_back(path);
    if (covers(closed, parent_of(path)) || covers(dead, path)) return Kind::unknown;
    return kinds_.contains(path) ? kinds_.at(path) : Kind::absent;
  }
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    return targets_.at(path);
  }
  [[nodiscard]] std::optional<std::vector<DirectoryEntry>> list(const std::string& directory) const override {
    listed.push_back(directory);
    if (covers(closed, directory) || covers(dead, directory)) return std::nullopt;
    std::vector<DirectoryEntry> entries;
    for (const auto& [path, kind] : kinds_) {
      if (parent_of(path) == directory) entries.push_back({std::string(name_of(path)), kind});
    }
    return entries;
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t /*limit*/) const override {
    const auto found = contents.find(path);
    return found != contents.end() ? std::optional(found->second) : std::nullopt;
  }
  [[nodiscard]] Permission may_write(const std::string& path) const override {
    if (foreign.contains(path)) return Permission::refused;
    return unwritable.contains(path) ? Permission::after_chmod : Permission::granted;
  }
  [[nodiscard]] bool is_callers(const std::string& path) const override { return !foreign.contains(path); }

  std::map<std::string, std::string> contents;
  PathSet closed, dead, unwritable, foreign;
  mutable std::vector<std::string> listed, examined;

 private:
  void add(std::string path) {
    Kind kind = Kind::file;
    if (const std::size_t arrow = path.find(" -> "); arrow != std::string::npos) {
      targets_[path.substr(0, arrow)] = path.substr(arrow + 4);
      path.resize(arrow);
      kind = Kind::link;
    } else if (path.ends_with('/')) {
      path.pop_back();
      kind = Kind::directory;
    }
    for (; path != "/"; path.resize(parent_of(path).size()), kind = Kind::directory) kinds_[path] = kind;
  }

  std::map<std::string, Kind> kinds_;
  std::map<std::string, std::string> targets_;
};

}  // namespace srt::launcher
