#include "proxy/protocol/socks5.hpp"

#include <utility>

#include "base/frame.hpp"
#include "policy/ip_address.hpp"

namespace srt::socks5 {
namespace {

enum Method : char { no_login = 0, password = 2, none_acceptable = '\xff' };
enum AddressType : char { ipv4 = 1, name = 3, ipv6 = 4 };
constexpr char login_version = 1;
constexpr char connect_command = 1;
constexpr std::size_t address_at = 4;

// 0 for a byte that has yet to come.
std::size_t byte_at(std::string_view bytes, std::size_t index) {
  return index < bytes.size() ? static_cast<unsigned char>(bytes[index]) : 0;
}

std::size_t request_size(std::string_view start) {
  switch (byte_at(start, address_at - 1)) {
    case ipv4: return address_at + 4 + 2;
    case ipv6: return address_at + 16 + 2;
    case name: return address_at + 1 + byte_at(start, address_at) + 2;
    default: return address_at;
  }
}

Send farewell(std::string bytes = {}) { return {std::move(bytes), /*then_close=*/true}; }

}  // namespace

std::string encode(Reply reply) { return {version, std::to_underlying(reply), 0, ipv4, 0, 0, 0, 0, 0, 0}; }

std::string login_answer(bool accepted) { return {login_version, static_cast<char>(accepted ? 0 : 1)}; }

// The least that the message can be, going by what has come of it.
std::size_t Handshake::size_needed() const {
  if (due_ == Due::request) return request_size(message_);
  const std::size_t first_part = 2 + byte_at(message_, 1);
  return due_ == Due::greeting ? first_part : first_part + 1 + byte_at(message_, first_part);
}

Step Handshake::feed(std::string_view& input) {
  while (message_.size() < size_needed()) {
    if (input.empty()) return NeedMore{};
    const auto part = input.substr(0, size_needed() - message_.size());
    message_ += part;
    input.remove_prefix(part.size());
  }
  const std::string message = std::exchange(message_, {});
  if (message[0] != (due_ == Due::login ? login_version : version)) return farewell();
  if (due_ == Due::greeting) return on_greeting(message);
  if (due_ == Due::request) return on_request(message);
  due_ = Due::request;
  const std::size_t user_size = byte_at(message, 1);
  return Credentials{message.substr(2, user_size), message.substr(2 + user_size + 1)};
}

Step Handshake::on_greeting(std::string_view message) {
  const auto methods = message.substr(2);
  const bool offers_login = methods.contains(password);
  if (!methods.contains(no_login) && !offers_login) return farewell({version, none_acceptable});
  due_ = offers_login && (want_login_ || !methods.contains(no_login)) ? Due::login : Due::request;
  return Send{{version, due_ == Due::login ? password : no_login}};
}

Step Handshake::on_request(std::string_view message) const {
  if (message.size() == address_at) return farewell(encode(Reply::bad_address_type));
  if (message[1] != connect_command) return farewell(encode(Reply::bad_command));

  const std::size_t port_at = message.size() - 2;
  const auto address = message.substr(address_at, port_at - address_at);
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(address.data()), address.size());
  return Request{
      .host = message[address_at - 1] == name ? std::string(address.substr(1)) : IpAddress::from_bytes(bytes).text(),
      .port = uint16_at(message, port_at),
  };
}

}  // namespace srt::socks5
