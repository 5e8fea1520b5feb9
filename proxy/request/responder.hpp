#pragma once

#include "proxy/request/request.hpp"

namespace srt {

// Set when a worker is told to stop. Each response is then the last on its connection.
struct Drain {
  bool has_begun = false;
  bool is_in_a_hurry = false;  // No other process takes over, so an idle connection is not worth much of a wait.
  Event begun;
};

// The last phase, for the origin's response and for our own refusal alike.
class Responder {
 public:
  Responder(const Limits& limits, const Drain& drain) : limits_(limits), drain_(drain) {}

  // Gives `response` the framing and the Connection field that suit this client, and says what follows it.
  Disposition prepare(http::Head& response, const http::Head& request, bool request_complete,
                      const Dialect& dialect) const;

  // Finishes the record, unless that is done, and answers. `request` is whatever is known of what was asked.
  Task<Disposition> refuse(Record& record, Refusal refusal, const http::Head& request, http::Channel& client) const;

 private:
  const Limits& limits_;
  const Drain& drain_;
};

}  // namespace srt
