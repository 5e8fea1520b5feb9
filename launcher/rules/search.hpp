#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "launcher/rules/files.hpp"
#include "launcher/rules/glob.hpp"
#include "launcher/rules/path.hpp"
#include "launcher/rules/purpose.hpp"

namespace srt::launcher {

struct Match {
  std::string path;  // Only its last name can be a link.
  Purpose purpose;
  std::string origin;  // As given with the pattern.

  bool operator==(const Match&) const = default;
};

// One walk for all patterns, which enters only the directories where something can still match.
class Search {
 public:
  // A directory to look into.
  struct Visit {
    std::string directory;
    GlobSet::State state;
    std::string top;  // Where this part of the walk began.

    bool operator<(const Visit& other) const {
      return std::tie(directory, state) < std::tie(other.directory, other.state);
    }
  };
  struct Findings {
    std::vector<Match> matches;
    std::vector<Visit> next;
  };

  explicit Search(const Files& files) : files_(files) {}

  // `directory` is free of links.
  void add(const std::string& directory, std::string_view pattern, Purpose purpose, std::string_view origin);

  // A directory that cannot be listed matches every deny that needed to look inside. The links and climbs that led to
  // a match are among the matches, as passages.
  [[nodiscard]] std::vector<Match> run() &&;

  // The same walk in steps, for a caller that looks again where something has changed. It may meet a visit twice.
  [[nodiscard]] std::vector<Visit> take_starts();
  [[nodiscard]] Findings step(const Visit& visit);

 private:
  // A move other than down.
  struct Passage {
    std::string from, to;
    Purposes purposes;
  };

  void scan(Visit visit);
  void give_up_on(const Visit& visit);
  void follow(const std::string& link, GlobSet::State state, const std::string& top);
  void climb(const Visit& visit);
  void jump(const std::string& from, const Visit& visit);
  void record_passages(Purpose purpose);
  void record(const std::string& path, GlobSet::State state, Purposes purposes);

  const Files& files_;
  GlobSet patterns_;
  std::vector<std::string> origins_;  // Of each pattern.
  std::map<std::string, std::vector<GlobSet::State>, TreeOrder> starts_;
  std::vector<Visit> queue_;
  std::set<Visit> jumps_;
  std::vector<Passage> passages_;
  std::vector<Match> matches_;
};

}  // namespace srt::launcher
