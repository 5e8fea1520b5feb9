#include "proxy/protocol/dns_message.hpp"

#include <utility>

#include "base/format.hpp"
#include "base/frame.hpp"
#include "base/text.hpp"
#include "policy/violation.hpp"

namespace srt::dns {
namespace {

constexpr std::size_t header_size = 12;
constexpr std::size_t flags_offset = 2;
constexpr std::size_t question_count_offset = 4;
constexpr std::size_t additional_count_offset = 10;
constexpr std::size_t max_reply_size = 512;
constexpr std::size_t max_label_size = 63;  // Anything more is a pointer, and a question has nothing to point back to.
constexpr std::size_t max_name_size = 255;

constexpr std::uint16_t is_response = 0x8000;
constexpr std::uint16_t opcode_mask = 0x7800;
constexpr std::uint16_t recursion_desired = 0x0100;
constexpr std::uint16_t recursion_available = 0x0080;
constexpr std::uint16_t class_internet = 1;
constexpr std::uint16_t pointer_to_question = 0xc000 | header_size;

constexpr std::string_view start_of_opt_record("\0\0\x29", 3);  // The root's name, and the type.
constexpr std::size_t opt_record_size = 11;
constexpr std::uint16_t extended_error_option = 15;
constexpr std::uint16_t error_blocked = 15;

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

std::string header_and_question(const Query& query, Code code, std::size_t answers) {
  return reply_header(query.head, code, 1, answers).append(query.head.substr(header_size));
}

void append_opt_record(std::string& reply, std::string_view options) {
  reply[additional_count_offset + 1] = 1;
  reply += start_of_opt_record;
  append_numbers(reply, {max_reply_size, 0, 0, options.size()});
  reply += options;
}

std::string_view whole_characters(std::string_view text, std::size_t max_size) {
  while (max_size < text.size() && (text[max_size] & 0xc0) == 0x80) --max_size;
  return text.substr(0, max_size);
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
  query.takes_options = uint16_at(message, additional_count_offset) > 0 &&
                        rest.substr(type_and_class_size).starts_with(start_of_opt_record);
  if (uint16_at(rest, 2) != class_internet) return std::unexpected(reply_to(query, Code::not_implemented));
  return query;
}

std::string reply_to(const Query& query, Code code, const std::optional<IpAddress>& address) {
  const bool is_answered = address && query.type == (address->is_v4() ? Type::a : Type::aaaa);
  std::string reply = header_and_question(query, code, is_answered ? 1 : 0);
  if (is_answered) {
    const auto bytes = address->bytes();
    append_numbers(reply, {pointer_to_question, std::to_underlying(query.type), class_internet, 0, time_to_live.count(),
                           bytes.size()});
    reply.append(bytes.begin(), bytes.end());
  }
  if (query.takes_options) append_opt_record(reply, {});
  return reply;
}

std::string refusal_of(const Query& query, std::string_view reason) {
  std::string reply = header_and_question(query, Code::no_such_name, 0);
  if (!query.takes_options) return reply;
  constexpr std::size_t numbers_size = 6;
  const std::string clean = cleaned(reason, max_reply_size);
  const std::string_view text = whole_characters(clean, max_reply_size - reply.size() - opt_record_size - numbers_size);
  std::string option;
  append_numbers(option, {extended_error_option, sizeof error_blocked + text.size(), error_blocked});
  append_opt_record(reply, option.append(text));
  return reply;
}

}  // namespace srt::dns
