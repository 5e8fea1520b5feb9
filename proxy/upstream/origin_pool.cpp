#include "proxy/upstream/origin_pool.hpp"

namespace srt {
namespace {

// Anything that an origin says unasked, goodbye included, spoils the connection.
bool is_quiet(http::Connection& connection) {
  Stream& stream = connection.stream();
  return stream.read().status == Stream::Status::blocked && !stream.socket().peer_finished();
}

}  // namespace

OriginPool::OriginPool(Loop& loop, const Limits& limits) : loop_(loop), limits_(limits), sweeper_(loop, sweep()) {}

std::unique_ptr<http::Connection> OriginPool::take(const Key& key) {
  const auto found = idle_.find(key);
  if (found == idle_.end()) return nullptr;
  for (auto& list = found->second; !list.empty();) {
    Idle newest = std::move(list.back());
    list.pop_back();
    --size_;
    if (loop_.now() < newest.expiry && is_quiet(*newest.connection)) return std::move(newest.connection);
  }
  return nullptr;
}

void OriginPool::put(const Key& key, std::unique_ptr<http::Connection> connection) {
  if (size_ >= limits_.idle_origins_per_worker || !is_quiet(*connection)) return;
  idle_[key].push_back({std::move(connection), loop_.now() + limits_.idle_origin});
  ++size_;
  filled_.notify();
}

void OriginPool::close_all() {
  idle_.clear();
  size_ = 0;
}

void OriginPool::close_those_of(std::uint64_t client) {
  for (auto& [key, list] : idle_) {
    if (key.only_for_client == client) size_ -= std::exchange(list, {}).size();
  }
}

void OriginPool::close_those_from(const void* sandbox) {
  std::erase_if(idle_, [&](const auto& entry) {
    if (entry.first.sandbox == sandbox) size_ -= entry.second.size();
    return entry.first.sandbox == sandbox;
  });
}

Task<> OriginPool::sweep() {
  while (true) {
    if (idle_.empty()) co_await next(filled_);
    co_await sleep_for(loop_, limits_.idle_origin / 8);
    for (auto& [key, list] : idle_) {
      size_ -=
          std::erase_if(list, [&](Idle& idle) { return idle.expiry <= loop_.now() || !is_quiet(*idle.connection); });
    }
    std::erase_if(idle_, [](const auto& entry) { return entry.second.empty(); });
  }
}

}  // namespace srt
