#include "proxy/tls/client_hello.hpp"

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "base/units.hpp"

namespace srt::tls {
namespace {

using Finding = HelloReader::Finding;

constexpr std::size_t max_hello_size = 64 * kib;  // With the headers of its records.
constexpr std::size_t record_header_size = 5;
constexpr std::size_t message_header_size = 4;

constexpr char change_cipher_spec_record = 20;
constexpr char alert_record = 21;
constexpr char handshake_record = 22;
constexpr char heartbeat_record = 24;
constexpr char client_hello_message = 1;
constexpr std::size_t server_name_extension = 0;
constexpr std::size_t alpn_extension = 16;
constexpr std::size_t host_name_entry = 0;

std::size_t big_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

// Reads fields in order. Once one runs past the end, it and all after it are empty.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t size) {
    overran_ = overran_ || size > rest_.size();
    if (overran_) return {};
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::size_t take_number(std::size_t size) { return big_endian(take(size)); }
  std::string_view take_vector(std::size_t length_size) { return take(take_number(length_size)); }

  [[nodiscard]] bool has_more() const { return !overran_ && !rest_.empty(); }
  [[nodiscard]] bool ended_exactly() const { return !overran_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

// Whether some server could take these bytes for the start of TLS; empty if it is too early to say.
std::optional<bool> may_be_tls(std::string_view start) {
  if (start.empty()) return std::nullopt;
  const char type = start.front();
  if (type < change_cipher_spec_record || type > heartbeat_record) return false;
  if (start.size() < 2) return std::nullopt;
  if (start[1] == 3) return true;

  // Servers may ignore the version of the first records, so another is TLS too if the rest of the record fits.
  if (type != alert_record && type != handshake_record) return false;
  if (start.size() < record_header_size) return std::nullopt;
  const std::size_t size = big_endian(start.substr(3, 2));
  if (type == alert_record) return size == 2;
  if (size == 0) return true;
  if (start.size() == record_header_size) return std::nullopt;
  return start[record_header_size] == client_hello_message;
}

bool is_http(std::string_view protocol) {
  return protocol.starts_with("http/") || protocol == "h2" || protocol == "h2c" || protocol == "h3";
}

std::optional<std::string> other_protocol_in(std::string_view extension) {
  Cursor outer(extension);
  Cursor list(outer.take_vector(2));
  std::optional<std::string> first;
  while (list.has_more()) {
    const auto protocol = list.take_vector(1);
    if (protocol.empty() || is_http(protocol)) return std::nullopt;
    if (!first) first = protocol;
  }
  if (!first || !outer.ended_exactly() || !list.ended_exactly()) return std::nullopt;
  std::ranges::replace_if(*first, std::not_fn(is_visible), '?');
  return first;
}

}  // namespace

std::optional<std::string_view> parse_server_name(std::string_view extension) {
  Cursor outer(extension);
  Cursor list(outer.take_vector(2));
  const std::size_t type = list.take_number(1);
  const auto name = list.take_vector(2);
  if (!outer.ended_exactly() || !list.ended_exactly() || type != host_name_entry || name.empty()) return std::nullopt;
  return name;
}

Finding HelloReader::feed(std::string_view bytes) {
  fed_ += bytes;
  const auto is_tls = may_be_tls(fed_);
  if (!is_tls) return Finding::need_more;
  if (!*is_tls) return Finding::not_tls;
  const Finding finding = read_records();
  return finding == Finding::need_more && fed_.size() >= max_hello_size ? Finding::malformed : finding;
}

// Servers skip alerts, empty records and more on their way to a hello, each by its own rules. No client sends those.
Finding HelloReader::read_records() {
  const auto input = std::string_view(fed_).substr(0, max_hello_size);
  while (position_ < input.size()) {
    if (record_left_ == 0) {
      const auto header = input.substr(position_, record_header_size);
      if (header.front() != handshake_record) return Finding::malformed;
      if (header.size() < record_header_size) break;
      record_left_ = big_endian(header.substr(3));
      if (record_left_ == 0) return Finding::malformed;
      position_ += record_header_size;
    }
    const auto piece = input.substr(position_, record_left_);
    message_ += piece;
    position_ += piece.size();
    record_left_ -= piece.size();
    if (const Finding finding = read_message(); finding != Finding::need_more) return finding;
  }
  return Finding::need_more;
}

Finding HelloReader::read_message() {
  const std::string_view message = message_;
  if (!message.empty() && message.front() != client_hello_message) return Finding::malformed;
  if (message.size() < message_header_size) return Finding::need_more;
  const std::size_t size = message_header_size + big_endian(message.substr(1, 3));
  const bool record_holds_more = message.size() + record_left_ > size;  // Which could be a second hello.
  if (size > max_hello_size || record_holds_more) return Finding::malformed;
  if (message.size() < size) return Finding::need_more;
  return read_hello(message.substr(message_header_size));
}

Finding HelloReader::read_hello(std::string_view body) {
  Cursor hello(body);
  hello.take(2 + 32);    // Version and random.
  hello.take_vector(1);  // Session.
  hello.take_vector(2);  // Cipher suites.
  hello.take_vector(1);  // Compression methods.
  Cursor extensions(hello.has_more() ? hello.take_vector(2) : std::string_view());
  if (!hello.ended_exactly()) return Finding::malformed;

  std::optional<std::string_view> name;
  std::optional<std::string_view> protocols;
  while (extensions.has_more()) {
    const std::size_t type = extensions.take_number(2);
    const auto extension = extensions.take_vector(2);
    if (type == alpn_extension) protocols = protocols ? std::string_view() : extension;  // Two are as good as none.
    if (type != server_name_extension) continue;
    if (name) return Finding::malformed;  // Servers differ on which one counts.
    name = parse_server_name(extension);
    if (!name) return Finding::malformed;
  }
  if (!extensions.ended_exactly()) return Finding::malformed;
  other_protocol_ = other_protocol_in(protocols.value_or(""));
  if (!name) return Finding::no_name;
  server_name_ = *name;
  return Finding::name;
}

}  // namespace srt::tls
