#include "proxy/sandbox/dns_message.hpp"

#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "proxy/big_endian.hpp"

namespace srt::dns {
namespace {

constexpr std::size_t header_size = 12;
constexpr std::size_t flags_offset = 2;
constexpr std::size_t question_count_offset = 4;
constexpr std::size_t max_label_size = 63;  // Anything more is a pointer, and a question has nothing to point back to.
constexpr std::size_t max_name_size = 255;

constexpr std::uint16_t is_response = 0x8000;
constexpr std::uint16_t opcode_mask = 0x7800;
constexpr std::uint16_t recursion_desired = 0x0100;
constexpr std::uint16_t recursion_available = 0x0080;
constexpr std::uint16_t class_internet = 1;
constexpr std::uint16_t pointer_to_question = 0xc000 | header_size;

void append_numbers(std::string& out, std::initializer_list<std::size_t> numbers) {
  for (const std::size_t number : numbers) out += {static_cast<char>(number >> 8), static_cast<char>(number)};
}

std::string reply_header(std::string_view query, Code code, std::size_t questions, std::size_t answers) {
  const std::size_t echoed = uint16_at(query, flags_offset) & (opcode_mask | recursion_desired);
  std::string header(query.substr(0, flags_offset));
  append_numbers(header,
                 {is_response | echoed | recursion_available | std::to_underlying(code), questions, answers, 0, 0});
  return header;
}

void append_label(std::string& name, std::string_view label) {
  if (!name.empty()) name += '.';
  for (const char c : label) {
    if (is_visible(c) && c != '.' && c != '\\') {
      name += c;
    } else {
      name += fmt::format("\\{:03}", static_cast<std::uint8_t>(c));
    }
  }
}

std::optional<std::string> take_name(std::string_view& bytes) {
  std::string name;
  const std::string_view room = bytes.substr(0, max_name_size);
  for (std::size_t at = 0; at < room.size();) {
    const std::size_t size = static_cast<std::uint8_t>(room[at++]);
    if (size > max_label_size) break;
    if (size == 0) {
      bytes.remove_prefix(at);
      return name;
    }
    append_label(name, room.substr(at, size));
    at += size;
  }
  return std::nullopt;
}

}  // namespace

std::expected<Query, std::string> parse_query(std::string_view message) {
  if (message.size() < header_size || (uint16_at(message, flags_offset) & is_response) != 0) {
    return std::unexpected(std::string());
  }
  const auto reject = [&](Code code) { return std::unexpected(reply_header(message, code, 0, 0)); };
  if ((uint16_at(message, flags_offset) & opcode_mask) != 0) return reject(Code::not_implemented);

  constexpr std::size_t type_and_class_size = 4;
  std::string_view rest = message.substr(header_size);
  auto name = uint16_at(message, question_count_offset) == 1 ? take_name(rest) : std::nullopt;
  if (!name || rest.size() < type_and_class_size) return reject(Code::format_error);
  Query query{std::move(*name), static_cast<Type>(uint16_at(rest, 0)),
              message.substr(0, message.size() - rest.size() + type_and_class_size)};
  if (uint16_at(rest, 2) != class_internet) return std::unexpected(reply_to(query, Code::not_implemented));
  return query;
}

std::string reply_to(const Query& query, Code code, const std::optional<IpAddress>& address) {
  const bool is_answered = address && query.type == (address->is_v4() ? Type::a : Type::aaaa);
  std::string reply = reply_header(query.head, code, 1, is_answered ? 1 : 0);
  reply += query.head.substr(header_size);
  if (!is_answered) return reply;
  const auto bytes = address->bytes();
  append_numbers(reply, {pointer_to_question, std::to_underlying(query.type), class_internet, 0, time_to_live.count(),
                         bytes.size()});
  reply.append(bytes.begin(), bytes.end());
  return reply;
}

}  // namespace srt::dns
