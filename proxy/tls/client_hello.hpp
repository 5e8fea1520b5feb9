#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace srt::tls {

// The one host name in the body of a server_name extension. Empty if that is malformed, or has several.
[[nodiscard]] std::optional<std::string_view> parse_server_name(std::string_view extension);

// Finds the server name and the protocols in the first bytes that a client sends, in however many reads and records
// they come.
class HelloReader {
 public:
  enum class Finding : std::uint8_t {
    need_more,
    not_tls,
    no_name,
    name,
    malformed,  // It is TLS, and a server might see a name in it that we do not; or it is over the limit.
  };

  // Call it until the finding is something other than need_more.
  [[nodiscard]] Finding feed(std::string_view bytes);

  [[nodiscard]] const std::string& server_name() const { return server_name_; }
  // The first protocol that a sound hello offers, fit to be printed, if it offers some and none of them is HTTP.
  [[nodiscard]] const std::optional<std::string>& other_protocol() const { return other_protocol_; }
  [[nodiscard]] const std::string& bytes_fed() const { return fed_; }

 private:
  [[nodiscard]] Finding read_records();
  [[nodiscard]] Finding read_message();
  [[nodiscard]] Finding read_hello(std::string_view body);

  std::string fed_;
  std::size_t position_ = 0;     // In fed_, of the first byte not yet read.
  std::size_t record_left_ = 0;  // How much of the current record is still to be read.
  std::string message_;          // The contents of the records so far.
  std::string server_name_;
  std::optional<std::string> other_protocol_;
};

}  // namespace srt::tls
