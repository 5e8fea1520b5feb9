#pragma once

#include "decider/messages.hpp"
#include "proxy/exchange/turn_away.hpp"
#include "proxy/exchange/upstream.hpp"
#include "proxy/http/target.hpp"

namespace srt {

// One visible request, through its phases: check, rules, decider, edits, credentials, upstream, response, record.
class Exchange {
 public:
  Exchange(Client& client, Request& request)
      : services_(client.services), attempt_(client, Protocol::http), request_(request), upstream_(attempt_, request) {}

  Task<Sequel> run();

  // After Sequel::tunnel.
  [[nodiscard]] std::unique_ptr<Stream> release_origin() { return upstream_.release_stream(); }

 private:
  enum class Stage : std::uint8_t { connection, rules, filter };

  Task<OrRefusal<Sequel>> pass();
  [[nodiscard]] OrRefusal<> aim();
  [[nodiscard]] OrRefusal<> judge();
  [[nodiscard]] OrRefusal<> check();
  [[nodiscard]] OrRefusal<> apply_rules();
  void settle_path();
  [[nodiscard]] OrRefusal<> edit(const decider::Allow& allow);
  Task<OrRefusal<>> unlock(const decider::Allow& allow);
  [[nodiscard]] OrRefusal<std::shared_ptr<const Keyring>> keyring_in(Vault* vault) const;
  [[nodiscard]] OrRefusal<> address_to_proxy();
  [[nodiscard]] const NetworkPolicy& policy() const { return *attempt_.policy(); }
  [[nodiscard]] bool has_own_parent() const { return route_.parent != nullptr && !services_.dialect.shares_parent; }

  Services& services_;
  Attempt attempt_;
  Request& request_;
  http::Target target_;
  Route route_;
  std::string spelt_host_;  // For the record; the head that it came from is rewritten.
  Upstream upstream_;
  Stage stage_ = Stage::connection;
};

}  // namespace srt
