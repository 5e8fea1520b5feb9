#include "libsrt/journal.hpp"

namespace srt::library {

void Mailbox::post(Records state) {
  const std::lock_guard lock(mutex_);
  if (states_.size() == capacity) states_.pop_back();
  states_.push_back(std::move(state));
  changed_.notify_one();
}

std::optional<Records> Mailbox::await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !states_.empty(); });
  if (closed_) return std::nullopt;
  Records state = std::move(states_.front());
  states_.pop_front();
  return state;
}

void Mailbox::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

void Journal::add(Record record) {
  const std::lock_guard lock(mutex_);
  history_.add(std::move(record));
  ++total_;
  announce_change();
}

void Journal::count_lost(std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  lost_ += count;
}

void Journal::clear() {
  const std::lock_guard lock(mutex_);
  history_ = {};
  announce_change();
}

Records Journal::latest(std::size_t count) const {
  const std::lock_guard lock(mutex_);
  return history_.latest(count);
}

Records Journal::of_command(std::string_view id) const {
  const std::lock_guard lock(mutex_);
  return history_.of_key(Attribution::key_of(id));
}

std::uint64_t Journal::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

std::uint64_t Journal::lost() const {
  const std::lock_guard lock(mutex_);
  return lost_;
}

Records Journal::follow(std::weak_ptr<Mailbox> mailbox) {
  const std::lock_guard lock(mutex_);
  std::erase_if(mailboxes_, [](const auto& each) { return each.expired(); });
  mailboxes_.push_back(std::move(mailbox));
  return history_.latest(History::max_latest);
}

void Journal::announce_change() {
  for (const auto& each : mailboxes_) {
    if (const auto mailbox = each.lock()) mailbox->post(history_.latest(History::max_latest));
  }
}

}  // namespace srt::library
