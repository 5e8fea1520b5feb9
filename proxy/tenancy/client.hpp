#pragma once

#include <array>
#include <memory>
#include <optional>

#include "proxy/io/event.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/io/stopwatch.hpp"
#include "proxy/tenancy/sandbox.hpp"

namespace srt {

[[nodiscard]] Login make_login(std::string_view user, std::string_view password);

class Roster;

// Whoever is at the other end of an accepted connection.
class Client : public ListNode {
 public:
  // What the connection's last line in the audit log tells.
  struct Traffic {
    Stopwatch age;
    std::array<std::uint64_t, 2> bytes{};  // By direction.
    std::string identity;                  // The fields that all its lines have, once they have been written out.
    std::string_view protocol;
    std::optional<Destination> destination;
    std::optional<Endpoint> address;
    bool has_other_destinations = false;
  };

  struct Snapshot {
    std::shared_ptr<Workload> workload;
    std::shared_ptr<const NetworkPolicy> policy;
  };

  Client(std::uint64_t number, std::shared_ptr<const Configuration> configuration, ListenerNumber listener,
         std::optional<Endpoint> peer, Sandbox* home = nullptr)
      : id(number),
        sandbox(home),
        address(peer),
        peer_(peer ? std::optional(peer->address) : std::nullopt),
        listener_(listener),
        configuration_(std::move(configuration)) {}
  // One that has no connection, and whose workload is given.
  Client(std::uint64_t number, std::shared_ptr<Workload> workload, Sandbox* home = nullptr)
      : id(number), sandbox(home), workload_(std::move(workload)) {}

  // Null for a listener that the settings do not name.
  [[nodiscard]] std::shared_ptr<const ListenerRules> listener() const;
  void prove_names(std::vector<std::string> names) { proofs().certificate_names = std::move(names); }
  // Whether to wait for a login, or its absence, before calling admit().
  [[nodiscard]] bool heeds_login() const {
    return sandbox == nullptr && configuration_->directory().heeds_login(identity());
  }
  // Settles the workload alone, for one that has no connection.
  [[nodiscard]] OrRefusal<> identify(Duration now);
  // Settles the workload and takes a place among its connections. It stays the same for the connection's life.
  [[nodiscard]] OrRefusal<> admit(std::optional<Login> login, Duration now);
  // Moves on to new settings. False if they would not let this client in, or not under the workload that it has.
  [[nodiscard]] bool follow(std::shared_ptr<const Configuration> configuration, Duration now);

  [[nodiscard]] Identity identity() const;
  [[nodiscard]] const std::shared_ptr<Workload>& workload() const { return workload_; }  // Null until it is identified.
  [[nodiscard]] Snapshot snapshot() const { return {workload_, workload_ ? workload_->policy() : nullptr}; }
  // The same, but counted by this connection alone, so that its requests write nothing that other workers do.
  [[nodiscard]] Snapshot snapshot_for_request();
  [[nodiscard]] BufferBudget buffer_budget() const;
  [[nodiscard]] const Dialect& dialect() const {  // Valid for as long as its workload is held.
    return dialect_with(workload_ ? workload_->decider() : configuration_->compiler().surroundings().decider.get());
  }

  // Both have the worker close the connection.
  void leave();
  void cut(Cause cause);
  [[nodiscard]] std::optional<Cause> why_cut() const { return why_cut_; }

  const std::uint64_t id;    // Never 0, and never used again.
  Sandbox* const sandbox;    // Whose socket it came by, which alone says who it is. Null for any other listener.
  Roster* roster = nullptr;  // Null if it has no connection.
  std::unique_ptr<Traffic> traffic;  // Null if there is no audit log.
  ListNode attempts;                 // Its requests and tunnels that are under way, oldest first.
  std::optional<Endpoint> address;   // As a trusted balancer gives it, if there is one.
  bool has_own_origins = false;      // In the pool, for no one else to use.

 private:
  friend class Roster;

  // What a client has shown besides its address.
  struct Proofs : ListNode {
    explicit Proofs(Client& of) : client(of) {}

    Client& client;
    std::vector<std::string> certificate_names;
    std::optional<Login> login;
    std::optional<Result<Token>> token;
    std::vector<std::pair<std::weak_ptr<const certs::KeySet>, bool>> verdicts;  // On that token's signature.
    std::optional<std::multimap<WallTime, Client*>::iterator>
        expiry;  // Its place in the roster, if that token let it in.
  };

  [[nodiscard]] bool is_still_trusted_by(const ListenerRules& next) const;
  [[nodiscard]] OrRefusal<std::shared_ptr<Workload>> find_workload(Duration now);
  [[nodiscard]] bool is_vouched_for_by(const Match& match);
  void take_login(std::optional<Login> login);
  void join(std::shared_ptr<Workload> workload);
  [[nodiscard]] Proofs& proofs();

  bool has_left_ = false;
  std::optional<Cause> why_cut_;
  std::optional<IpAddress> peer_;  // The client, or its balancer.
  ListenerNumber listener_;
  std::shared_ptr<const Configuration> configuration_;
  std::unique_ptr<Proofs> proofs_;  // Most clients have none.
  std::shared_ptr<Workload> workload_;
  std::unique_ptr<Snapshot> for_requests_;
  Quota::Slot slot_;
  Quota::Slot slot_in_group_;
};

}  // namespace srt
