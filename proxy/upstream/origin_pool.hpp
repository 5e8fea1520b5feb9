#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "policy/host.hpp"
#include "proxy/http/connection.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

// Idle connections to origins, for one worker.
class OriginPool {
 public:
  // Everything that must be equal for one request's connection to serve another.
  struct Key {
    std::shared_ptr<const void> policy;  // The snapshot that admitted it and vetted its address.
    Destination destination;
    bool secure = false;
    bool offered_http2 = false;     // An origin that was not asked might have preferred it, and gRPC needs it.
    const void* sandbox = nullptr;  // Whose command asked for it.
    std::uint64_t only_for_client = 0;

    bool operator==(const Key&) const = default;
  };

  OriginPool(Loop& loop, const Limits& limits);

  // The most recently used, as the likeliest to be alive; null if there is none.
  [[nodiscard]] std::unique_ptr<http::Connection> take(const Key& key);
  void put(const Key& key, std::unique_ptr<http::Connection> connection);
  void close_all();
  void close_those_of(std::uint64_t client);
  void close_those_from(const void* sandbox);

 private:
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string>{}(key.destination.host.text()) + key.destination.port + key.only_for_client;
    }
  };
  struct Idle {
    std::unique_ptr<http::Connection> connection;
    Duration expiry;
  };

  Task<> sweep();

  Loop& loop_;
  const Limits& limits_;
  std::unordered_map<Key, std::vector<Idle>, KeyHash> idle_;  // Oldest first.
  std::size_t size_ = 0;
  Event filled_;
  Job<> sweeper_;
};

}  // namespace srt
