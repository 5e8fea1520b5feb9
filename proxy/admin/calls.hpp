#pragma once

#include "proxy/admin/fleet.hpp"

namespace srt {

// What a request to the admin API asks for. srt-admin(7) is the protocol.
struct AdminCall {
  enum class Kind : std::uint8_t { list, get, put, remove };

  [[nodiscard]] static OrRejection<AdminCall> parse(std::string_view method, std::string_view target);

  Kind kind = Kind::list;
  std::string name;  // In a list, the one after which it begins.
  std::size_t limit = 100;
};

// These give JSON, which never has a secret.
[[nodiscard]] std::string describe(const WorkloadEntry& entry);
[[nodiscard]] std::string describe_page(const Directory& directory, const AdminCall& call);

}  // namespace srt
