#include "proxy/tenancy/name_table.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "certs/digest.hpp"

namespace srt {
namespace {

// A table can always have this many, whatever the others hold.
constexpr std::size_t assured_names = 1024;
constexpr std::size_t max_names_in_all = 1'000'000;

Quota names_in_all;

// Of a wider range, only the first 2^32 addresses are used.
std::uint64_t size_of(const IpRange& range) {
  return std::uint64_t{1} << std::min<std::size_t>(32, 8 * range.first.bytes().size() - range.prefix());
}

IpAddress address_at(const IpRange& range, std::uint64_t number) {
  std::vector bytes(range.first.bytes().begin(), range.first.bytes().end());
  number %= size_of(range);
  for (auto byte = bytes.rbegin(); number > 0; ++byte, number >>= 8) *byte |= static_cast<std::uint8_t>(number);
  return IpAddress::from_bytes(bytes);
}

// The same in every version, which std::hash need not be. Each try is a new hash, so chosen names make no long runs.
std::uint64_t number_for(std::string_view name, std::size_t tries) {
  return std::stoull(certs::sha256_hex(std::string(name).append(tries, ' ')).substr(0, 8), nullptr, 16);
}

bool looks_like_a_broadcast(const IpAddress& address) {
  return address.bytes().back() == 0 || address.bytes().back() == 255;
}

}  // namespace

std::optional<IpAddress> NameTable::address_of(std::string_view name, const SyntheticRanges& ranges, bool is_v4,
                                               WallTime now) {
  const std::lock_guard lock(mutex_);
  const IpRange& range = is_v4 ? ranges.v4 : ranges.v6;
  const auto found = by_name_.find({is_v4, name});
  if (found != by_name_.end() && range.contains(found->second->address)) return use(found->second, now).address;
  if (!make_room(ranges, now)) return std::nullopt;
  for (std::size_t tries = 0; true; ++tries) {
    const IpAddress address = address_at(range, number_for(name, tries));
    if (looks_like_a_broadcast(address) || by_address_.contains(address)) continue;
    add(name, address, now);
    return address;
  }
}

std::optional<std::string> NameTable::name_at(const IpAddress& address, WallTime now) {
  const std::lock_guard lock(mutex_);
  const auto found = by_address_.find(address);
  return found != by_address_.end() ? std::optional(use(found->second, now).name) : std::nullopt;
}

bool NameTable::make_room(const SyntheticRanges& ranges, WallTime now) {
  const std::size_t capacity =
      std::min<std::uint64_t>(max_names, std::min(size_of(ranges.v4), size_of(ranges.v6)) * 3 / 4);
  while (entries_.size() >= capacity || (entries_.size() >= assured_names && names_in_all.used() >= max_names_in_all)) {
    const Entry& oldest = entries_.front();
    if (now < oldest.last_use + time_kept) return false;
    const auto named = by_name_.find({oldest.address.is_v4(), oldest.name});
    if (named != by_name_.end() && named->second == entries_.begin()) by_name_.erase(named);
    by_address_.erase(oldest.address);
    entries_.pop_front();
  }
  return true;
}

// If the range has moved, the name's earlier address stays valid beside this one.
void NameTable::add(std::string_view name, const IpAddress& address, WallTime now) {
  const auto entry = entries_.emplace(entries_.end(), std::string(name), address, now, names_in_all.take(SIZE_MAX));
  by_address_.emplace(address, entry);
  by_name_.erase({address.is_v4(), name});
  by_name_.emplace(std::pair<bool, std::string_view>(address.is_v4(), entry->name), entry);
}

const NameTable::Entry& NameTable::use(Entries::iterator entry, WallTime now) {
  entries_.splice(entries_.end(), entries_, entry);
  entry->last_use = now;
  return *entry;
}

std::string NameTable::save() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const Entry& entry : entries_)
    text += fmt::format("{} {} {}\n", entry.address.text(), entry.last_use.time_since_epoch().count(), entry.name);
  return text;
}

void NameTable::restore(std::string_view saved) {
  const std::lock_guard lock(mutex_);
  while (!saved.empty()) {
    std::string_view line = take_until(saved, '\n');
    const auto address = IpAddress::parse(take_until(line, ' '));
    const WallTime last_use(std::chrono::milliseconds(parse_unsigned(take_until(line, ' ')).value_or(0)));
    if (address && !by_address_.contains(*address)) add(line, *address, last_use);
  }
}

}  // namespace srt
