#include "proxy/upstream/this_machine.hpp"

#include <ifaddrs.h>
#include <sys/socket.h>

#include "proxy/io/socket_address.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

// libuv would leave out the interfaces that are down, whose addresses still lead here.
std::optional<IpSet> list_interface_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return std::nullopt;
  std::vector<IpRange> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (const auto endpoint = endpoint_of(entry->ifa_addr)) addresses.push_back({endpoint->address, endpoint->address});
  }
  ::freeifaddrs(first);
  return IpSet(std::move(addresses));
}

}  // namespace

bool ThisMachine::is_interface_address(const IpAddress& address) {
  if (interfaces_may_have_changed() || !interface_addresses_) interface_addresses_ = list_interface_addresses();
  return !interface_addresses_ || interface_addresses_->contains(address);
}

bool ThisMachine::interfaces_may_have_changed() {
  char byte = 0;
  if (notices_ && ::recv(notices_.get(), &byte, 1, 0) < 0 && errno == EAGAIN) return false;
  notices_ = subscribe_to_address_changes();  // Afresh, which discards the other notices.
  return true;
}

}  // namespace srt
