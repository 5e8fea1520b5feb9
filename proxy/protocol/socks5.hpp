#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

// The server's side of SOCKS5 (RFC 1928 and RFC 1929), without I/O.
namespace srt::socks5 {

inline constexpr char version = 5;

enum class Reply : char {
  succeeded = 0,
  failure = 1,
  not_allowed = 2,
  unreachable = 4,
  bad_command = 7,
  bad_address_type = 8,
};

[[nodiscard]] std::string encode(Reply reply);

struct NeedMore {};
struct Send {
  std::string bytes;
  bool then_close = false;
};
struct Request {
  std::string host;  // As sent; an address in its usual notation.
  std::uint16_t port = 0;
};
struct Credentials {  // To be answered with login_answer().
  std::string user;
  std::string password;
};
using Step = std::variant<NeedMore, Send, Credentials, Request>;

[[nodiscard]] std::string login_answer(bool accepted);

// Takes a client as far as its CONNECT request.
class Handshake {
 public:
  // A client that offers a login is asked for it if we `want_login`, or if it offers nothing else.
  explicit Handshake(bool want_login) : want_login_(want_login) {}

  // Removes from the front of `input` what belongs to the message that is due, and no more.
  [[nodiscard]] Step feed(std::string_view& input);

 private:
  enum class Due : std::uint8_t { greeting, login, request };

  [[nodiscard]] std::size_t size_needed() const;
  [[nodiscard]] Step on_greeting(std::string_view message);
  [[nodiscard]] Step on_request(std::string_view message) const;

  std::string message_;
  Due due_ = Due::greeting;
  bool want_login_;
};

}  // namespace srt::socks5
