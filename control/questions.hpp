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
};

// Each gives a whole frame.
[[nodiscard]] std::string encode(const Answer& message);
[[nodiscard]] std::string encode(const Ask& message);
[[nodiscard]] std::string encode(const Withdrawn& message);

[[nodiscard]] Result<Ask> ask_in(const json::Value& message);
[[nodiscard]] Answer answer_in(const json::Value& message);

[[nodiscard]] std::string_view name_of(Question::Kind kind);
[[nodiscard]] std::optional<Question::Kind> read_kind(const json::Value& value);

}  // namespace srt::control
