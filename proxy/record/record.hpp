#pragma once

#include "policy/credentials/replacer.hpp"
#include "proxy/protocol/http/message.hpp"
#include "proxy/record/recorder.hpp"

namespace srt {

// What only a request has. All that it points to outlives the record.
struct RequestFacts {
  const http::Head* head;
  const std::string* target;    // In origin form, once it has been read.
  bool is_target_read = false;  // If it is not, it may hold a password.
  bool secure = false;
  const std::optional<std::string>* server_name = nullptr;  // Null unless it came in TLS that we terminated.
  std::string_view access;                                  // To read or to write, once the rules have had it.
  CredentialNames credentials;
  TimeSpent decider;
};

// Of one request or tunnel, which it ends exactly once: as it is told, or else when it is destroyed, since to destroy a
// coroutine is to cancel it. It writes the audit lines, the metrics and the violation.
class Record {
 public:
  Record(Recorder& recorder, Client& client, Protocol protocol, const RequestFacts* request = nullptr)
      : recorder_(recorder), client_(client), request_(request), protocol_(protocol) {}
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;
  ~Record();

  // What the client asks for, as it spelt it. The text must last until the record is finished, or has an admission.
  void aim(std::string_view host, std::uint16_t port);
  // The gate has agreed, though a later phase may still refuse. `admission` must outlive the record.
  void expect(const Admission& admission, bool is_direct);
  // It is let through. Only the first call writes a decision.
  void admit();
  // Report mode has let the tunnel carry TLS for another name.
  void admit_also(const Admission& other);

  void count(Direction direction, std::size_t bytes);
  void count_reuse() { recorder_.metrics().add(Metrics::Counter::origins_reused); }
  void count_spliced(std::size_t bytes) { recorder_.metrics().add(Metrics::Counter::bytes_spliced, bytes); }
  void note_first_byte();

  // For a workload with a limit on bandwidth. Says how long those bytes must wait.
  [[nodiscard]] Duration book(Direction direction, std::size_t bytes, Duration now);

  // Only the first call of either counts.
  void finish();
  void finish(const Refusal& refusal);

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] Protocol protocol() const { return protocol_; }
  [[nodiscard]] const RequestFacts* request() const { return request_; }
  [[nodiscard]] std::string_view host() const { return host_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }

  DialTimes dial_times;
  std::optional<Endpoint> address;  // That was dialled.
  std::uint16_t status = 0;         // That the client is sent.

 private:
  [[nodiscard]] WorkloadMetrics& workload_metrics() const { return recorder_.metrics().of(client_.workload().get()); }
  [[nodiscard]] AuditLine line(std::string_view event, std::string_view outcome) const;
  void write_admission(const Admission& admission);
  void write_ending(std::string_view event, std::string_view outcome, Ending ending, const Refusal* refusal);
  void report(const Refusal& refusal) const;
  [[nodiscard]] std::optional<Violation> violation_for(const Refusal& refusal) const;
  [[nodiscard]] std::string request_line() const;

  std::uint16_t port_ = 0;
  TimeSpent first_byte_;
  TimeSpent throttled_;
  Recorder& recorder_;
  Client& client_;
  const RequestFacts* request_;
  const Admission* admission_ = nullptr;
  std::string_view host_;
  Stopwatch age_;
  std::array<std::uint64_t, 2> bytes_{};  // By direction.
  Protocol protocol_;
  bool is_direct_ = true;
  bool is_admitted_ = false;
  bool is_finished_ = false;
};

}  // namespace srt
