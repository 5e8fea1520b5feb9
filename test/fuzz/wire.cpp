// The targets for what clients and servers send.
#include "policy/host.hpp"
#include "proxy/protocol/dns_message.hpp"
#include "proxy/protocol/http/serialise.hpp"
#include "proxy/protocol/http/target.hpp"
#include "proxy/protocol/http2/translate.hpp"
#include "proxy/protocol/proxy_protocol.hpp"
#include "proxy/protocol/sniffer.hpp"
#include "proxy/protocol/socks5.hpp"
#include "proxy/tls/client_hello.hpp"
#include "test/fuzz/targets.hpp"

namespace srt::fuzz {
namespace {

using http::Parser;

struct Message {
  std::string head;  // As we would forward it.
  std::string body;
  bool chunked = false;

  bool operator==(const Message&) const = default;

  [[nodiscard]] std::string forwarded() const {
    if (!chunked) return head + body;
    return head + (body.empty() ? "" : fmt::format("{:x}\r\n{}\r\n", body.size(), body)) + "0\r\n\r\n";
  }
};

Message message_with(http::Head head) {
  http::remove_hop_by_hop(head);
  if (head.framing == http::Framing::until_close) head.make_chunked();
  return {http::serialise(head), "", head.framing == http::Framing::chunked};
}

// Those that come whole, up to the first fault.
std::vector<Message> messages_in(std::string_view input, Parser::Kind kind, std::size_t step) {
  std::vector<Message> messages;
  std::optional<Message> message;
  Parser parser(kind, 1 * mib);
  for (std::string_view piece; !piece.empty() || !input.empty();) {
    if (piece.empty()) piece = take_piece(input, step);
    if (message) {
      const auto body = parser.read_body(piece);
      if (!body) return messages;
      message->body += *body;
    } else {
      auto head = parser.read_head(piece);
      if (!head) return messages;
      if (*head) message = message_with(std::move(**head));
    }
    if (piece.empty() && input.empty()) parser.end_of_input();
    if (!message || !parser.complete()) continue;
    messages.push_back(*std::exchange(message, std::nullopt));
    parser.begin();
  }
  return messages;
}

void check_messages(std::string_view input, Parser::Kind kind) {
  expect_same_for_any_split(input, [&](std::size_t step) { return messages_in(input, kind, step); });
  for (const Message& message : messages_in(input, kind, SIZE_MAX)) {
    // Whatever we forward is exactly the one message that was judged.
    expect(messages_in(message.forwarded(), kind, SIZE_MAX) == std::vector{message});
  }
}

std::string describe(const socks5::Step& step) {
  if (const auto* send = std::get_if<socks5::Send>(&step)) return "send " + send->bytes;
  if (const auto* login = std::get_if<socks5::Credentials>(&step)) return login->user + ':' + login->password;
  if (const auto* request = std::get_if<socks5::Request>(&step))
    return fmt::format("{} {}", request->host, request->port);
  return "";
}

bool is_last(const socks5::Step& step) {
  const auto* send = std::get_if<socks5::Send>(&step);
  return std::holds_alternative<socks5::Request>(step) || (send != nullptr && send->then_close);
}

}  // namespace

void http_request(std::string_view input) {
  check_messages(input, Parser::Kind::request);
  std::string_view line = input;
  take_until(line, ' ');
  const auto target = http::parse_absolute_form(take_until(line, ' '));
  if (target) expect(target->path.starts_with('/') && !target->path.contains('#') && target->port != 0);

  expect_same_for_any_split(input, [&](std::size_t step) {
    Sniffer reader(200);
    Sniffed opening = Sniffed::undecided;
    for (auto rest = input; !rest.empty() && opening == Sniffed::undecided;)
      opening = reader.feed(take_piece(rest, step));
    return opening;
  });
}

void http_response(std::string_view input) { check_messages(input, Parser::Kind::response); }

// Names and values take turns, with `|` between them.
void http2_fields(std::string_view input) {
  Fields fields;
  while (!input.empty() && fields.size() < 100)
    fields.push_back({std::string(take_until(input, '|')), std::string(take_until(input, '|'))});
  std::ignore = http2::response_from(fields, true, false);
  std::ignore = http2::trailers_from(fields);
  auto head = http2::request_from(fields, false);
  if (!head) return;
  if (head->target == "*") head->target = "/";
  const Message message = message_with(std::move(*head));
  expect(messages_in(message.forwarded(), Parser::Kind::request, SIZE_MAX) == std::vector{message});
}

void socks(std::string_view input) {
  expect_same_for_any_split(input, [&](std::size_t size) {
    socks5::Handshake handshake(input.size() % 2 == 0);
    std::string story;
    for (std::string_view rest = input, piece; !rest.empty() || !piece.empty();) {
      if (piece.empty()) piece = take_piece(rest, size);
      const socks5::Step step = handshake.feed(piece);
      story += describe(step);
      if (is_last(step)) break;
    }
    return story;
  });
}

void client_hello(std::string_view input) {
  using enum tls::HelloReader::Finding;
  std::ignore = tls::parse_server_name(input);
  expect_same_for_any_split(input, [&](std::size_t step) {
    tls::HelloReader reader;
    auto finding = need_more;
    for (auto rest = input; !rest.empty() && finding == need_more;) finding = reader.feed(take_piece(rest, step));
    return std::pair(finding, finding == name ? reader.server_name() : "");
  });
}

void dns_query(std::string_view input) {
  const auto query = dns::parse_query(input);
  const std::string reply = query ? dns::reply_to(*query, dns::Code::no_error, IpAddress()) : query.error();
  expect(reply.size() <= 512 && (reply.empty() || reply.starts_with(input.substr(0, 2))));
  if (query) expect(std::ranges::all_of(query->name, is_visible) && dns::refusal_of(*query, input).size() <= 512);
  const auto echo = dns::parse_query(reply);
  expect(!echo && echo.error().empty());  // A reply is never answered.
}

void proxy_header(std::string_view input) {
  const auto header = proxy_protocol::parse(input);
  if (!header || !*header) return expect(!header || input.size() < proxy_protocol::max_size);
  const std::size_t size = (*header)->size;
  expect(size <= input.size());
  expect(proxy_protocol::parse(input.substr(0, size)).value()->source == (*header)->source);
  const auto early = proxy_protocol::parse(input.substr(0, size - 1));
  expect(early && !*early);
}

}  // namespace srt::fuzz
