#include "proxy/tenancy/directory.hpp"

namespace srt {

OrRefusal<Directory::Found> Directory::identify(const Identity& client,
                                                const WorkloadMatcher::Verifier& verifies) const {
  const std::shared_lock lock(mutex_);
  auto match = matcher_.find(client, verifies);
  if (!match) return failure_of(match);
  const auto& entry = static_cast<const WorkloadEntry&>(**match);
  return Found{entry.workload, entry.subjects};
}

bool Directory::heeds_login(const Identity& client) const {
  const std::shared_lock lock(mutex_);
  return matcher_.heeds_login(client);
}

Directory::Entry Directory::find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  for (const Names* names : {&from_api_, &from_file_}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  return nullptr;
}

std::vector<Directory::Entry> Directory::page(std::string_view after, std::size_t count) const {
  const std::shared_lock lock(mutex_);
  std::vector<Entry> entries;
  for (auto at = from_api_.upper_bound(after); at != from_api_.end() && entries.size() < count; ++at)
    entries.push_back(at->second);
  return entries;
}

void Directory::for_each(const std::function<void(const WorkloadEntry&)>& visit) const {
  const std::shared_lock lock(mutex_);
  for (const Names* names : {&from_api_, &from_file_}) {
    for (const auto& [name, entry] : *names) visit(*entry);
  }
}

std::size_t Directory::size(bool from_api) const {
  const std::shared_lock lock(mutex_);
  return (from_api ? from_api_ : from_file_).size();
}

std::optional<std::string> Directory::rival_of(const Match& match) const {
  const std::shared_lock lock(mutex_);
  const Match* rival = matcher_.rival_of(match);
  return rival != nullptr ? std::optional(rival->name) : std::nullopt;
}

// To be left with half a change for lack of memory would be worse than to die.
Directory::Entry Directory::put(Entry entry) noexcept {
  const std::lock_guard lock(mutex_);
  Names& names = entry->is_from_api() ? from_api_ : from_file_;
  Entry before = take_out(names, entry->name);
  matcher_.add(*entry);
  names.emplace(entry->name, entry);
  return before;
}

Directory::Entry Directory::remove(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return take_out(from_api_, name);
}

Directory::Entry Directory::take_out(Names& names, std::string_view name) noexcept {
  auto node = names.extract(name);
  if (!node) return nullptr;
  matcher_.remove(*node.mapped());
  return std::move(node.mapped());
}

}  // namespace srt
