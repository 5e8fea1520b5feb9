#pragma once

#include "decider/messages.hpp"
#include "proxy/credentials/body_filter.hpp"
#include "proxy/credentials/range.hpp"
#include "proxy/gate/attempt.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/io/stream.hpp"
#include "proxy/protocol/http/channel.hpp"
#include "proxy/protocol/http/target.hpp"

namespace srt {

class OriginSessions;

// What is to become of the client's connection after a request.
enum class Disposition : std::uint8_t {
  keep_alive,
  close,
  tunnel,   // The origin has switched protocols.
  drop,     // At once: the client is gone, or must not take what it has for a whole response.
  decline,  // The origin did nothing with an HTTP/2 stream, and the client may send it again.
};

// A connection that is bound for one destination, as the requests inside it need to know it.
struct OuterTunnel {
  Attempt& attempt;
  bool secure;  // It is terminated. Else the client thinks that it speaks plain HTTP to the origin.
  std::optional<std::string> server_name;
  OriginSessions* origin_sessions = nullptr;  // If the client speaks HTTP/2, so that the origin may too.
};

// A request whose head has been read, and whose body may still be coming. It is all that the phases share.
struct Request {
  Request(Recorder& recorder, Client& client, http::Channel* from, const OuterTunnel* within, http::Head&& read)
      : dialect(client.dialect()),
        channel(from),
        tunnel(within),
        head(std::move(read)),
        facts{.head = &head, .target = &head.target, .secure = terminated()},
        attempt(recorder, client, Protocol::http, &facts) {
    if (tunnel == nullptr) return;
    if (terminated()) facts.server_name = &tunnel->server_name;
    attempt.outer = &tunnel->attempt;
    attempt.record.aim(tunnel->attempt.record.host(), tunnel->attempt.record.port());
  }

  [[nodiscard]] bool terminated() const { return tunnel != nullptr && tunnel->secure; }
  [[nodiscard]] const NetworkPolicy& policy() const { return *attempt.policy; }
  [[nodiscard]] const Destination& destination() const { return attempt.destination(); }
  // By rules or by a filter, which must then read it as the origin will.
  [[nodiscard]] bool is_judged_by_path() const { return is_filtered || policy().has_rules(); }
  // Its connection to the parent proxy may then serve no other client.
  [[nodiscard]] bool has_own_parent() const { return !dialect.shares_parent && attempt.route().parent != nullptr; }

  // What we ask of our own connection to the origin. No sentinel may be looked for in these.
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
  [[nodiscard]] OrRefusal<> reserve(std::size_t bytes) {
    if (loan.grow(attempt.client().buffer_budget(), bytes)) return {};
    // The connection lingers after a refusal, and other requests should not have to wait for that.
    std::string().swap(body_read_early);
    loan.give_back();
    return refuse(Cause::buffer_limit, "the proxy is holding too many request bodies", "limits.bufferedBytes");
  }

  // Call before waiting for the body.
  void invite_body() {
    if (!expects_continue || std::exchange(invited, true)) return;
    channel->queue_head({.status = 100, .phrase = "Continue"});
    channel->flush();
  }

  const Dialect& dialect;
  http::Channel* channel;     // Null if it is only to be judged.
  const OuterTunnel* tunnel;  // Null if it was addressed to us as a proxy.
  http::Head head;            // As it came, until it is edited.

  // Each of these is set by the phase that its comment names, for later ones.

  bool is_filtered = false;                       // Check.
  http::Target target;                            // Check.
  std::string upgrade;                            // Check: the protocols that it may switch to, as a list.
  bool expects_continue = false;                  // Check.
  bool invited = false;                           // Any that waits for the body.
  bool takes_trailers = false;                    // Edit.
  decider::Allow verdict;                         // Decider.
  std::string body_read_early;                    // Any that reads it.
  BufferLoan loan;                                // For that.
  std::unique_ptr<const http::Head> signed_head;  // Edit: as it came, if it may have to be signed again.
  BodyFilter upload_filter, download_filter;      // Credentials.
  std::optional<WidenedRange> range;              // Credentials.
  std::unique_ptr<Stream> upgraded_origin;        // Forward.

  RequestFacts facts;
  Attempt attempt;  // Last, since its record reads the rest.
};

[[nodiscard]] inline Refusal out_of_buffers() {
  return {Cause::buffer_limit, "the proxy is holding too many bodies", "limits.bufferedBytes"};
}

}  // namespace srt
