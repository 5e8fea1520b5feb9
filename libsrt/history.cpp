#include "libsrt/history.hpp"

#include <algorithm>

namespace srt::library {
namespace {

std::size_t size_of(const Record& record) {
  const Violation& parts = record.violation;
  return parts.kind.empty() && parts.target.empty() ? record.line.size()
                                                    : parts.target.size() + parts.reason.size() + parts.rule.size();
}

}  // namespace

void History::Trail::add(std::shared_ptr<const Record> record) {
  bytes += size_of(*record);
  records.push_back(std::move(record));
  while (records.size() > max_records_of_key || (bytes > max_bytes_of_key && records.size() > 1)) {
    bytes -= size_of(*records.front());
    records.pop_front();
  }
}

void History::add(Record record) {
  const auto shared = std::make_shared<const Record>(std::move(record));
  if (latest_.size() == max_latest) latest_.pop_front();
  latest_.push_back(shared);

  const std::string& key = shared->command->key;
  auto found = by_key_.find(key);
  if (found == by_key_.end()) found = by_key_.emplace(key, trails_.insert(trails_.end(), {key})).first;
  trails_.splice(trails_.end(), trails_, found->second);
  bytes_ -= trails_.back().bytes;
  trails_.back().add(shared);
  bytes_ += trails_.back().bytes;

  while (trails_.size() > max_keys || bytes_ > max_bytes) {
    bytes_ -= trails_.front().bytes;
    by_key_.erase(trails_.front().key);
    trails_.pop_front();
  }
}

Records History::latest(std::size_t count) const {
  return {latest_.end() - static_cast<std::ptrdiff_t>(std::min(count, latest_.size())), latest_.end()};
}

Records History::of_key(const std::string& key) const {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return {};
  return {found->second->records.begin(), found->second->records.end()};
}

}  // namespace srt::library
