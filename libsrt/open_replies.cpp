#include "libsrt/open_replies.hpp"

namespace srt::library {

void OpenReplies::open(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  entries_.emplace(id, std::make_shared<Entry>());
}

void OpenReplies::deliver(control::Piece piece) {
  const std::lock_guard lock(mutex_);
  const auto entry = find_open(piece.id);
  if (!entry) return;
  entry->pieces.push_back(std::move(piece.bytes));
  entry->changed.notify_all();
}

void OpenReplies::deliver(control::Response response) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t id = response.id;
  if (const auto found = entries_.find(id); found != entries_.end() && response.status != 0)
    found->second->response = std::move(response);
  end(id);
}

void OpenReplies::withdraw(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  end(id);
}

void OpenReplies::withdraw_all() {
  const std::lock_guard lock(mutex_);
  while (!entries_.empty()) end(entries_.begin()->first);
}

bool OpenReplies::is_open(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  return find_open(id) != nullptr;
}

bool OpenReplies::close(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (!find_open(id)) return false;
  end(id);
  return true;
}

bool OpenReplies::await_close(std::uint64_t id, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  const auto entry = find_open(id);
  return !entry || entry->changed.wait_for(lock, patience, [&] { return entry->state != Entry::State::open; });
}

std::optional<std::string> OpenReplies::await_piece(std::uint64_t id) {
  std::unique_lock lock(mutex_);
  const auto entry = find_open(id);
  if (!entry) return std::nullopt;
  entry->changed.wait(lock, [&] { return entry->state != Entry::State::open || !entry->pieces.empty(); });
  if (entry->pieces.empty()) return std::nullopt;
  std::string piece = std::move(entry->pieces.front());
  entry->pieces.pop_front();
  return piece;
}

std::optional<control::Response> OpenReplies::close_and_await_response(std::uint64_t id,
                                                                       const std::function<void()>& send) {
  std::unique_lock lock(mutex_);
  const auto entry = find_open(id);
  if (!entry) return std::nullopt;
  entry->state = Entry::State::awaiting_response;
  entry->changed.notify_all();
  lock.unlock();
  send();
  lock.lock();
  entry->changed.wait(lock, [&] { return entry->state == Entry::State::over; });
  return std::move(entry->response);
}

auto OpenReplies::find_open(std::uint64_t id) const -> std::shared_ptr<Entry> {
  const auto found = entries_.find(id);
  return found != entries_.end() && found->second->state == Entry::State::open ? found->second : nullptr;
}

void OpenReplies::end(std::uint64_t id) {
  const auto node = entries_.extract(id);
  if (!node) return;
  node.mapped()->state = Entry::State::over;
  node.mapped()->changed.notify_all();
}

}  // namespace srt::library
