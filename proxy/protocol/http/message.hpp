#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "policy/decision.hpp"
#include "policy/fields.hpp"

namespace srt::http {

inline constexpr int max_interim_responses = 32;
inline constexpr std::size_t max_response_head = 64 * kib;

// How the end of a body is known.
enum class Framing : std::uint8_t { no_body, length, chunked, until_close };

// The head of a request or of a response.
struct Head {
  std::string method;  // Of a request.
  std::string target;
  int status = 0;  // Of a response.
  std::string phrase;

  bool is_1_0 = false;
  bool keep_alive = true;
  Framing framing = Framing::no_body;
  std::optional<std::uint64_t> content_length;  // As declared, which the answer to HEAD may do without a body.
  Fields fields;                                // All of them, framing included.

  // The first value under that name, in any letter case.
  [[nodiscard]] const std::string* find(std::string_view name) const;
  [[nodiscard]] std::size_t count(std::string_view name) const;

  // Both remove every field whose name folds to the same.
  void set(std::string_view name, std::string_view value);
  void remove(std::string_view name);
  void make_chunked();

  // Calls `visit` with each item of the comma-separated lists under that name.
  void for_each_item(std::string_view name, const auto& visit) const {
    for (const Field& field : fields) {
      if (!equal_ignoring_case(field.name, name)) continue;
      for (std::string_view rest = field.value; !rest.empty();) visit(trimmed(take_until(rest, ',')));
    }
  }
  [[nodiscard]] bool has_item(std::string_view name, std::string_view item) const;
  [[nodiscard]] bool is_grpc() const;
  // Whether its type says that the body states the lengths of its own parts.
  [[nodiscard]] bool has_framed_messages() const;
};

[[nodiscard]] bool may_be_trailer(std::string_view name);

// Removes what belongs to one connection alone, and the framing fields, which are written afresh.
void remove_hop_by_hop(Head& head);

// Whether a request does no more when it is sent twice.
[[nodiscard]] bool is_idempotent(std::string_view method);

// The standard method that a server which ignores case would take this other one for; empty if there is none.
[[nodiscard]] std::string_view mistaken_for(std::string_view method);

// Refuses a standard method that is not in capitals. A program that forbids DELETE would not think of `delete`.
[[nodiscard]] OrRefusal<> check_spelling(std::string_view method);

}  // namespace srt::http
