#pragma once

#include <optional>
#include <string>

#include "policy/decision.hpp"
#include "proxy/credentials/body_filter.hpp"
#include "proxy/credentials/range.hpp"
#include "proxy/http/connection.hpp"
#include "proxy/io/buffer_budget.hpp"

namespace srt {

class OriginSessions;

// A connection that is bound for one destination, as the requests inside it need to know it.
struct Enclosure {
  Destination destination;
  bool secure;  // A terminated tunnel. Else the client thinks that it speaks plain HTTP to the origin.
  std::optional<std::string> server_name;
};

// A request whose head has been read, and whose body may still be coming.
struct Request {
  http::Channel& client;
  const Enclosure* enclosure;  // Null if it was addressed to us as a proxy.
  http::Head head;
  std::string body_read_early;  // For the decider to see, or to be measured or signed.
  std::string upgrade;          // The protocols that it may switch to, as a list.
  BodyFilter upload_filter;
  BodyFilter download_filter;
  std::optional<WidenedRange> range;
  BufferLoan loan;
  std::unique_ptr<const http::Head> signed_head;  // As it came, if it may have to be signed again.
  OriginSessions* origin_sessions = nullptr;      // If the client speaks HTTP/2, so that the origin may too.
  bool takes_trailers = false;
  bool expects_continue = false;
  bool invited = false;

  [[nodiscard]] bool terminated() const { return enclosure != nullptr && enclosure->secure; }

  // What we ask of our own connection to the origin. No stand-in may be looked for in these.
  void add_connection_fields() {
    Fields& fields = head.fields;
    if (!upgrade.empty()) fields.insert(fields.end(), {{"Connection", "Upgrade"}, {"Upgrade", upgrade}});
    if (takes_trailers) fields.insert(fields.end(), {{"Connection", "TE"}, {"TE", "trailers"}});
  }
  void remove_connection_fields() {
    std::erase_if(head.fields,
                  [](const Field& f) { return f.name == "Connection" || f.name == "Upgrade" || f.name == "TE"; });
  }

  // Call before adding to body_read_early.
  [[nodiscard]] OrRefusal<> reserve(const BufferBudget& budget, std::size_t bytes) {
    if (loan.grow(budget, bytes)) return {};
    // The connection lingers after a refusal, and other requests should not have to wait for that.
    std::string().swap(body_read_early);
    loan.give_back();
    return refuse(Cause::buffer_limit, "the proxy is holding too many request bodies", "limits.bufferedBytes");
  }

  // Call before waiting for the body.
  void invite_body() {
    if (!expects_continue || std::exchange(invited, true)) return;
    client.queue_head({.status = 100, .phrase = "Continue"});
    client.flush();
  }
};

}  // namespace srt
