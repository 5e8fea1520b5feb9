#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "policy/fields.hpp"
#include "policy/question.hpp"

// What a proxy asks of its embedder or its launcher, and what they answer.
namespace srt::control {

struct Ask {
  struct Request {
    std::string method;
    std::string url;
    Fields headers;
    std::string target;       // In origin form, as it was spelt.
    std::string server_name;  // Of its TLS, if it gave one.
    bool is_terminated = false;
    bool has_body = false;
    bool is_write = false;  // Once the rules have had it.
  };

  std::uint64_t id = 0;
  Question question;
  std::string command_id;
  std::string host;
  std::uint16_t port = 0;
  std::optional<Request> request;
};

struct Withdrawn {
  std::uint64_t id = 0;
};

struct Answer {
  enum class Verdict : std::uint8_t { failed, no, yes };

  std::uint64_t id = 0;
  Verdict verdict = Verdict::failed;
  std::string reason;
  // These are for a question of the kind `request`.
  int status = 0;  // Of a no; from 400 to 599, or 0 for the usual one.
  std::vector<std::string> remove_headers;
  Fields set_headers;
  bool wants_response = false;
};

// Asks for the next piece of the body of the request in question.
struct Read {
  std::uint64_t id = 0;
};

struct Piece {
  std::uint64_t id = 0;
  std::string bytes;  // None at the end.
};

struct Response {
  std::uint64_t id = 0;
  int status = 0;  // 0 if none came.
  Fields headers;
};

// Each gives a whole frame.
[[nodiscard]] std::string encode(const Answer& message);
[[nodiscard]] std::string encode(const Ask& message);
[[nodiscard]] std::string encode(const Withdrawn& message);
[[nodiscard]] std::string encode(const Read& message);
[[nodiscard]] std::string encode(const Piece& message);
[[nodiscard]] std::string encode(const Response& message);

[[nodiscard]] Result<Ask> ask_in(const json::Value& message);
[[nodiscard]] Answer answer_in(const json::Value& message);
[[nodiscard]] Result<Piece> piece_in(const json::Value& message);
[[nodiscard]] Result<Response> response_in(const json::Value& message);

[[nodiscard]] std::string_view name_of(Question::Kind kind);
[[nodiscard]] std::optional<Question::Kind> read_kind(const json::Value& value);

}  // namespace srt::control
