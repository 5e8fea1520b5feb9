#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "policy/ip_address.hpp"

namespace srt {

// Gives names synthetic addresses, from the reserved range 240.0.0.0/5. When it is full it forgets the name that was
// used least recently. That address then names nothing until the whole range has been gone through, so a client that
// kept it is refused, and not sent to another host.
class NameTable {
 public:
  static constexpr std::size_t usual_capacity = 16384;

  explicit NameTable(std::size_t capacity = usual_capacity) : capacity_(capacity) {}
  NameTable(const NameTable&) = delete;
  NameTable& operator=(const NameTable&) = delete;

  [[nodiscard]] static bool is_synthetic(const IpAddress& address);

  [[nodiscard]] IpAddress address_of(std::string_view name);
  // Null if it names nothing. Valid until address_of() is next called.
  [[nodiscard]] const std::string* name_at(const IpAddress& address);

 private:
  struct Entry {
    std::string name;
    std::uint32_t number;
  };
  using Entries = std::list<Entry>;

  [[nodiscard]] std::uint32_t take_number();
  const Entry& use(Entries::iterator entry);

  std::size_t capacity_;
  std::uint32_t last_number_ = 0;
  Entries entries_;  // Last used first.
  std::unordered_map<std::string_view, Entries::iterator> by_name_;
  std::unordered_map<std::uint32_t, Entries::iterator> by_number_;
};

}  // namespace srt
