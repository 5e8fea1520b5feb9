#pragma once

#include <memory>
#include <optional>

#include "proxy/exchange/sandbox.hpp"
#include "proxy/exchange/services.hpp"
#include "proxy/io/buffer_budget.hpp"

namespace srt {

enum class Direction : std::uint8_t { to_origin, to_client };

// Where a client has been let through to.
struct Errand {
  Destination destination;
  std::optional<Endpoint> address;           // Of the origin, or of the parent proxy.
  std::vector<IpAddress> earlier_addresses;  // Of a terminated tunnel, whose streams may still be using them.
  Protocol protocol;
  Sight sight;
  bool direct = true;
  bool approved = false;  // By the embedding program, though no list names it.
  bool upgraded = false;
  bool under_way = true;
};

[[nodiscard]] Login make_login(std::string_view user, std::string_view password);

// Whoever is at the other end of an accepted connection.
class Client {
 public:
  Client(Services& lent, std::uint64_t number, std::shared_ptr<const Directory> directory, DoorNumber door,
         std::optional<Endpoint> peer, Sandbox* home = nullptr)
      : services(lent),
        id(number),
        sandbox(home),
        address(peer),
        peer_(peer ? std::optional(peer->address) : std::nullopt),
        door_(door),
        directory_(std::move(directory)),
        opened_(lent.loop.now()) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Null for a listener that the settings do not name.
  [[nodiscard]] std::shared_ptr<const Door> door() const;
  void prove_names(std::vector<std::string> names);

  // Whether to wait for a login, or its absence, before calling admit().
  [[nodiscard]] bool heeds_login() const { return sandbox == nullptr && directory_->heeds_login(identity()); }
  // Settles the workload and takes a place among its connections. It stays the same for the connection's life.
  [[nodiscard]] OrRefusal<> admit(std::optional<Login> login);
  // Moves on to new settings. False if they would not let this client in, or not under the workload that it has.
  [[nodiscard]] bool follow(std::shared_ptr<const Directory> directory);

  // Null until the client has been identified.
  [[nodiscard]] const std::shared_ptr<Workload>& workload() const { return workload_; }
  [[nodiscard]] const WorkloadMetrics& metrics() const;

  [[nodiscard]] BufferBudget buffer_budget() const;

  void count(Direction direction, std::size_t bytes);
  [[nodiscard]] AuditRecord audit_record(std::string_view event) const;

  // Has the worker cut the connection.
  void revoke();
  [[nodiscard]] bool revoked() const { return revoked_; }
  [[nodiscard]] Event& ending() { return ending_; }

  Services& services;
  const std::uint64_t id;           // Never 0, and never used again.
  Sandbox* const sandbox;           // Whose socket it came by, which alone says who it is. Null for any other listener.
  std::optional<Endpoint> address;  // As a trusted balancer gives it, if there is one.
  std::optional<Errand> errand;     // The latest.
  bool has_own_origins = false;     // In the pool, for no one else to use.

 private:
  [[nodiscard]] bool door_still_trusts(const Door& next) const;
  [[nodiscard]] Identity identity() const;
  [[nodiscard]] OrRefusal<std::shared_ptr<Workload>> find_workload() const;
  [[nodiscard]] Identity::Proofs& proofs();

  bool revoked_ = false;
  std::optional<IpAddress> peer_;  // The client, or its balancer.
  DoorNumber door_;
  std::shared_ptr<const Directory> directory_;
  std::unique_ptr<Identity::Proofs> proofs_;  // Most clients have none.
  std::shared_ptr<Workload> workload_;
  Quota::Slot slot_;
  Event ending_;
  Duration opened_;
  std::array<std::uint64_t, 2> bytes_{};  // By direction.
};

}  // namespace srt
