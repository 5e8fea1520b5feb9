#pragma once

#include "proxy/exchange/attempt.hpp"
#include "proxy/exchange/forwarder.hpp"
#include "proxy/http/target.hpp"

namespace srt {

// Records a refusal and answers it. `request` is whatever is known of what was asked.
Task<Sequel> turn_away(Attempt& attempt, const Refusal& refusal, const http::Head& request, http::Connection& client);

// One visible request, through its phases: check, judge, edit, upstream, response, record.
class Exchange {
 public:
  Exchange(Client& client, http::Connection& connection, http::Head request)
      : services_(client.services),
        attempt_(client, Protocol::http),
        connection_(connection),
        request_(std::move(request)) {}

  Task<Sequel> run();

 private:
  Task<OrRefusal<Sequel>> pass();
  [[nodiscard]] OrRefusal<http::Target> check();
  void edit(http::Target& target);
  Task<OrRefusal<Sequel>> forward();
  [[nodiscard]] std::unique_ptr<http::Connection> take_idle_origin(OriginPool::Key& key);
  [[nodiscard]] bool can_repeat() const;

  Services& services_;
  Attempt attempt_;
  http::Connection& connection_;
  http::Head request_;
  std::string spelt_target_;
  bool owes_continue_ = false;
};

}  // namespace srt
