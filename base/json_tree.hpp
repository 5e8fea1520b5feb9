#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace srt::json {

// Builds a value from the events of a parser, and keeps the rules that hold in every syntax.
class TreeBuilder {
 public:
  static constexpr const char* repeated_key = "the key is repeated";
  [[nodiscard]] static std::string too_deep();

  [[nodiscard]] bool open(Value container);     // False at max_depth.
  [[nodiscard]] bool set_key(std::string key);  // False if the open object has had it.
  void add(Value value);
  void close();

  [[nodiscard]] bool wants_key() const;
  [[nodiscard]] std::string dotted_key() const;  // Of what is being read.
  [[nodiscard]] Value take_result() { return std::move(result_); }

 private:
  struct Level {
    Value container;
    std::optional<std::string> key;
    std::set<std::string> keys;
  };

  std::vector<Level> levels_;
  Value result_;
};

}  // namespace srt::json
