#pragma once

#include <atomic>

#include "proxy/record/audit_log.hpp"
#include "proxy/record/metrics.hpp"
#include "proxy/tenancy/client.hpp"

namespace srt {

// Where all records go, and what is recorded outside requests and tunnels. Safe to use from any thread.
class Recorder {
 public:
  // `audit` may be null.
  Recorder(Log& log, AuditLog* audit, std::size_t workers = 1) : metrics_(workers), log_(log), audit_(audit) {}

  [[nodiscard]] Metrics& metrics() { return metrics_; }
  [[nodiscard]] std::uint64_t next_connection_id() { return ++connections_seen_; }

  void number_connections_from(std::uint64_t first) { connections_seen_ = first; }

  void open_connection(Client& client);
  void show_workload_of(const Client& client) { std::ignore = metrics_.of(client.workload().get()); }
  void close_connection(const Client& client);

  // There was no room for it among all connections.
  void refuse_connection(std::optional<Endpoint> peer);
  void refuse_launcher(std::optional<std::uint32_t> user, const Error& why);
  // A lookup, or a connection that is not taken at all.
  void refuse_in(Sandbox& sandbox, std::string_view target, const Refusal& refusal);
  void refuse_lookup(Client& client, std::string_view name, const Refusal& refusal);

 private:
  friend class Record;

  [[nodiscard]] static AuditLine line_about(const Client& client, std::string_view event);
  void refuse_stranger(AuditLine& line, const Refusal& refusal);

  Metrics metrics_;
  Log& log_;
  AuditLog* audit_;
  std::atomic<std::uint64_t> connections_seen_ = 0;
};

}  // namespace srt
