#include "proxy/ingress/name_table.hpp"

#include <array>

namespace srt {
namespace {

constexpr std::uint32_t range_start = 240U << 24;
constexpr std::uint32_t range_size = 1U << 27;

// Its place in the range, or else a number beyond that.
std::uint32_t number_of(const IpAddress& address) {
  if (!address.is_v4()) return range_size;
  std::uint32_t value = 0;
  for (const std::uint8_t byte : address.bytes()) value = value << 8 | byte;
  return value - range_start;
}

IpAddress address_at(std::uint32_t number) {
  const auto byte = [&](int shift) { return static_cast<std::uint8_t>((range_start + number) >> shift); };
  return IpAddress::from_bytes(std::array{byte(24), byte(16), byte(8), byte(0)});
}

}  // namespace

bool NameTable::is_synthetic(const IpAddress& address) { return number_of(address) < range_size; }

IpAddress NameTable::address_of(std::string_view name) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return address_at(use(found->second).number);
  if (entries_.size() == capacity_) {
    by_name_.erase(entries_.back().name);
    by_number_.erase(entries_.back().number);
    entries_.pop_back();
  }
  const Entry& entry = entries_.emplace_front(std::string(name), take_number());
  by_name_.emplace(entry.name, entries_.begin());
  by_number_.emplace(entry.number, entries_.begin());
  return address_at(entry.number);
}

const std::string* NameTable::name_at(const IpAddress& address) {
  const auto found = by_number_.find(number_of(address));
  return found != by_number_.end() ? &use(found->second).name : nullptr;
}

std::uint32_t NameTable::take_number() {
  while (true) {
    last_number_ = (last_number_ + 1) % range_size;
    if (!by_number_.contains(last_number_)) return last_number_;
  }
}

const NameTable::Entry& NameTable::use(Entries::iterator entry) {
  entries_.splice(entries_.begin(), entries_, entry);
  return *entry;
}

}  // namespace srt
