#pragma once

#include <string_view>

#include "policy/decision.hpp"

namespace srt {

// Stands between an origin and a client, and lets no secret through.
class StreamFilter {
 public:
  virtual ~StreamFilter() = default;

  // What may go on to the client so far, valid until the next call. After a refusal nothing more may.
  [[nodiscard]] virtual OrRefusal<std::string_view> pass(std::string_view bytes, bool last) = 0;
};

[[nodiscard]] inline std::unexpected<Refusal> too_costly_to_hide() {
  return refuse(Cause::bad_response, "hiding the credentials in the response would take too much");
}

}  // namespace srt
