#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <string>
#include <string_view>

#include "policy/causes.hpp"
#include "policy/host.hpp"

namespace srt {

inline constexpr const char* reason_if_denied = "host is on the deny list";
inline constexpr const char* reason_if_unlisted = "host is not on the allow list";

struct Question;

struct Refusal {
  Cause cause;
  std::string reason;                        // For the client to read.
  std::string rule;                          // The settings entry that decided, if one did.
  int status = 0;                            // If a decider or a request filter chose one.
  std::shared_ptr<const Question> question;  // If an answer could change it.
};

template <class T = void>
using OrRefusal = std::expected<T, Refusal>;

[[nodiscard]] inline std::unexpected<Refusal> refuse(Cause cause, std::string reason, std::string rule = {}) {
  return std::unexpected(Refusal{cause, std::move(reason), std::move(rule)});
}

struct Admission {
  Destination destination;
  std::string_view rule;  // Owned by the policy that admitted it.
  bool unlisted = false;  // Only report mode let it through.
};

using Decision = OrRefusal<Admission>;

}  // namespace srt
