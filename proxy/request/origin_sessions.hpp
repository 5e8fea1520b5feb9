#pragma once

#include <list>

#include "proxy/protocol/http2/session.hpp"
#include "proxy/tenancy/client.hpp"

namespace srt {

// The HTTP/2 connections to the origin of one tunnel. They serve its streams alone, and end with it at the latest.
class OriginSessions {
 public:
  using Policy = std::shared_ptr<const NetworkPolicy>;

  // While one of these exists, other streams wait to see whether they can share the connection. Null does nothing.
  class Dialling {
   public:
    explicit Dialling(OriginSessions* sessions);
    Dialling(const Dialling&) = delete;
    Dialling& operator=(const Dialling&) = delete;
    ~Dialling();

   private:
    OriginSessions* sessions_;
  };

  OriginSessions(Loop& loop, const Limits& limits, const Client& client)
      : loop_(loop), limits_(limits), client_(client) {}

  // Of a session that `policy` admitted. Null if the caller is to dial, or `asker` has gone.
  Task<std::unique_ptr<http2::Substream>> take_stream(const Policy& policy, http::Channel& asker);

  // The tunnel may have one connection to its origin. Each further one counts among its workload's.
  [[nodiscard]] Quota::Slot take_place();

  // Waits for the origin's settings, and returns the first stream.
  Task<OrRefusal<std::unique_ptr<http2::Substream>>> adopt(const Policy& policy, std::unique_ptr<Stream> transport,
                                                           Quota::Slot place);
  // A dial gave no session, so waiting for the next one would be no use either.
  void expect_no_sharing() { sharing_likely_ = false; }

 private:
  struct Held {
    Policy policy;
    Quota::Slot place;
    std::unique_ptr<http2::Session> session;  // Null once it has been retired.
    std::optional<Job<>> retirement;
  };

  [[nodiscard]] std::unique_ptr<http2::Substream> open_stream(const Policy& policy);
  Task<> retire_when_unused(Held& held);

  Loop& loop_;
  const Limits& limits_;
  const Client& client_;
  Event retired_;
  Quota own_place_;
  std::list<Held> held_;
  std::size_t dials_ = 0;
  bool sharing_likely_ = true;
  Event dial_ended_;
};

}  // namespace srt
