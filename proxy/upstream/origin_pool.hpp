#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "policy/host.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/protocol/http/connection.hpp"

namespace srt {

// Idle connections to origins, for one worker.
class OriginPool {
 public:
  // Everything that must be equal for one request's connection to serve another.
  struct Key {
    std::shared_ptr<const void> policy;   // The snapshot that admitted it and vetted its address.
    std::uint64_t account = 0;            // Workloads may share a policy.
    std::shared_ptr<const void> decider;  // Whose lists vetted it too.
    Destination destination;
    bool secure = false;
    bool offered_http2 = false;     // An origin that was not asked might have preferred it, and gRPC needs it.
    const void* sandbox = nullptr;  // Whose command asked for it.
    std::uint64_t only_for_client = 0;

    bool operator==(const Key&) const = default;
  };

  // What a request can do if its origin turns out to be closing the connection.
  enum class Risk : std::uint8_t { can_repeat, cannot_repeat };

  struct Taken {
    std::unique_ptr<http::Connection> connection;  // Null if none is fit.
    Duration idle_for{};
    std::optional<std::uint64_t> acknowledged;  // By the origin's TCP so far. Only for Risk::cannot_repeat.
  };

  OriginPool(Loop& loop, const Limits& limits);

  // The most recently used, as the likeliest to be alive.
  [[nodiscard]] Taken take(const Key& key, Risk risk);
  void put(const Key& key, std::unique_ptr<http::Connection> connection);
  // The origin has closed a connection that had been idle for no longer than this.
  void note_closing(const Key& key, Duration idle_for);
  void close_those_of(std::uint64_t client);
  void close_those_from(const void* sandbox);

 private:
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string>{}(key.destination.host.text()) + key.destination.port + (key.account << 16) +
             key.only_for_client;
    }
  };
  struct Idle {
    std::unique_ptr<http::Connection> connection;
    Duration since;
  };
  struct Origin {
    std::vector<Idle> idle;   // Oldest first.
    Duration closes_after{};  // As was seen lately, if ever.
    Duration remembered_until{};
  };

  [[nodiscard]] Duration lifetime_of(const Idle& idle) const;
  [[nodiscard]] Duration safe_time_of(const Origin& origin, const Idle& idle) const;
  [[nodiscard]] bool is_spent(Origin& origin, Idle& idle);
  void note_closing(Origin& origin, Duration idle_for);
  Task<> sweep();

  Loop& loop_;
  const Limits& limits_;
  std::unordered_map<Key, Origin, KeyHash> origins_;
  std::size_t size_ = 0;
  Event filled_;
  Job<> sweeper_;
};

// For a stream whose peer has stopped sending. True only if it is certain that the peer's program got nothing beyond
// the bytes that had been `acknowledged`.
Task<bool> closed_before_delivery(Stream& stream, std::uint64_t acknowledged);

}  // namespace srt
