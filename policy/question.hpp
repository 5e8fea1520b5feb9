#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"

namespace srt {

// What a program that embeds us could be asked, to lift a refusal or to complete a judgement.
struct Question {
  enum class Kind : std::uint8_t {
    host,       // No list names it.
    rule,       // A rule asks.
    condition,  // Whether a `when` holds.
    request,    // Every rule has allowed it.
  };

  // What a yes to a rule would let through.
  enum class About : std::uint8_t {
    request,
    unlisted,  // A request that none of its host's allow rules covers.
    address,   // All that goes to that host and port.
    tunnel,    // One that cannot be read.
  };

  Kind kind = Kind::host;
  std::string rule;
  std::string reason;
  std::string yes_lasts;
  json::Value when;
  const void* subject = nullptr;  // The part of the policy that asks, if one does.
  About about = About::request;
};

// The answers so far. The policy does no waiting: it refuses with a question, and is run again when that is answered.
class Answers {
 public:
  void add(const Question& question, bool yes) { given_.push_back({question.kind, question.subject, yes}); }

  [[nodiscard]] std::optional<bool> find(Question::Kind kind, const void* subject = nullptr) const {
    for (const Given& each : given_) {
      if (each.kind == kind && each.subject == subject) return each.yes;
    }
    return std::nullopt;
  }

 private:
  struct Given {
    Question::Kind kind;
    const void* subject;
    bool yes;
  };

  std::vector<Given> given_;
};

}  // namespace srt
