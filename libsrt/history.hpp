#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <memory>
#include <unordered_map>

#include "base/units.hpp"
#include "control/attribution.hpp"

namespace srt::library {

struct Record {
  Violation violation;
  std::shared_ptr<const Attribution> command;  // Its text may be long.
  std::chrono::system_clock::time_point time;
  std::string line = violation.line();
};
using Records = std::vector<std::shared_ptr<const Record>>;

// The latest violations of all commands together, and of each apart.
class History {
 public:
  static constexpr std::size_t max_latest = 100;
  static constexpr std::size_t max_records_of_key = 1000;
  static constexpr std::size_t max_bytes_of_key = 256 * kib;
  static constexpr std::size_t max_keys = 4096;
  static constexpr std::size_t max_bytes = 64 * mib;

  void add(Record record);

  [[nodiscard]] Records latest(std::size_t count) const;
  [[nodiscard]] Records of_key(const std::string& key) const;

 private:
  struct Trail {
    std::string key;
    std::deque<std::shared_ptr<const Record>> records;
    std::size_t bytes = 0;

    void add(std::shared_ptr<const Record> record);
  };

  std::deque<std::shared_ptr<const Record>> latest_;
  std::list<Trail> trails_;  // The one that has been quiet for longest comes first.
  std::unordered_map<std::string, std::list<Trail>::iterator> by_key_;
  std::size_t bytes_ = 0;
};

}  // namespace srt::library
