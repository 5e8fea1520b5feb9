#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The ways in which AWS's services and clients write a request's path and query for signing.
namespace srt::sigv4 {

struct PathForm {
  enum class Tidying : std::uint8_t { none, dots, dots_and_slashes };
  enum class Encoding : std::uint8_t {
    as_sent,
    again,              // What was sent is encoded, so `%` becomes `%25`.
    once,               // It is decoded, and then encoded strictly.
    twice,              // The same, and then once more.
    once_with_slashes,  // `%2F` becomes a slash.
    once_with_spaces,   // A plus becomes `%20`.
  };

  Tidying tidying;
  Encoding encoding;
};

enum class QueryForm : std::uint8_t { plus_is_space, plus_is_plus, only_sorted, as_sent };

struct TargetForm {
  PathForm path;
  QueryForm query;
};

[[nodiscard]] bool is_s3(std::string_view service);  // By the name in a signature's scope.
[[nodiscard]] TargetForm form_of_service(std::string_view service);

// One for each different result that `target` can have.
[[nodiscard]] std::vector<TargetForm> forms_of(std::string_view target);

// The two lines of a canonical request that come from its target.
[[nodiscard]] std::string canonical_target(std::string_view target, TargetForm form);

using Parameters = std::vector<std::pair<std::string, std::string>>;
[[nodiscard]] Parameters parameters_of(std::string_view target);  // Not decoded.

}  // namespace srt::sigv4
