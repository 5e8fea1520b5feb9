#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "launcher/plan/files.hpp"
#include "launcher/plan/glob.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {

// What a pattern is looking for. Each is one bit of GlobSet::Tags.
enum class Purpose : std::uint8_t {
  deny_read = 1,
  deny_write = 2,
  allow_read = 4,
  protected_name = 8,
  repository = 16,
  conceal = 32,
  passage = 64,  // Never sought: a link through which a deny pattern came to a match.
};

struct Match {
  std::string path;  // Only its last name can be a link.
  Purpose purpose;
  std::string origin;  // As given with the pattern.
};

// One walk for all patterns, which enters only the directories where something can still match.
class Search {
 public:
  explicit Search(const Files& files) : files_(files) {}

  // `directory` is free of links.
  void add(const std::string& directory, std::string_view pattern, Purpose purpose, std::string_view origin);

  // A directory that cannot be listed matches every deny that needed to look inside.
  [[nodiscard]] std::vector<Match> run() &&;

 private:
  struct Visit {
    std::string directory;
    GlobSet::State state;
    auto operator<=>(const Visit&) const = default;
  };

  // A move other than down.
  struct Passage {
    std::string from, to;
    GlobSet::Tags tags;
  };

  // `top` is the directory where this part of the walk began.
  void scan(Visit visit, std::string_view top);
  void give_up_on(const Visit& visit);
  void follow(const std::string& link, GlobSet::State state, std::string_view top);
  void climb(const Visit& visit);
  void jump(const std::string& from, const Visit& visit);
  void record_passages(Purpose purpose);
  void record(const std::string& path, GlobSet::State state, GlobSet::Tags tags);

  const Files& files_;
  GlobSet patterns_;
  std::vector<std::string> origins_;  // Of each pattern.
  std::map<std::string, GlobSet::State, TreeOrder> starts_;
  std::vector<Visit> queue_;
  std::set<Visit> jumps_;
  std::vector<Passage> passages_;
  std::vector<Match> matches_;
};

}  // namespace srt::launcher
