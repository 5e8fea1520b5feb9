#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <span>
#include <string_view>
#include <tuple>

// Each target gives any bytes to a parser, and checks what must hold of the result. libFuzzer drives them under
// `./dev fuzz`, and the unit tests replay their corpora.
namespace srt::fuzz {

struct Target {
  std::string_view name;  // Also that of its folder in corpus/.
  void (*run)(std::string_view input);
};

[[nodiscard]] std::span<const Target> targets();

inline void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this does not hold\n", where.file_name(), where.line());
  std::abort();
}

// What a reader makes of its input must not depend on how that was split. `read` takes the size of the pieces.
void expect_same_for_any_split(std::string_view input, const auto& read) {
  const auto whole = read(input.size() + 1);
  expect(read(1) == whole);
  expect(read(2 + input.size() % 13) == whole);
}

inline std::string_view take_piece(std::string_view& input, std::size_t size) {
  const std::string_view piece = input.substr(0, size);
  input.remove_prefix(piece.size());
  return piece;
}

void http_request(std::string_view input);
void http_response(std::string_view input);
void http2_fields(std::string_view input);
void socks(std::string_view input);
void client_hello(std::string_view input);
void dns_query(std::string_view input);
void proxy_header(std::string_view input);
void hiding(std::string_view input);

void decider_frames(std::string_view input);
void control_frames(std::string_view input);
void settings(std::string_view input);
void patterns(std::string_view input);
void substitution(std::string_view input);
void git_config(std::string_view input);
void git_index(std::string_view input);
void admin_request(std::string_view input);
void token(std::string_view input);

}  // namespace srt::fuzz
