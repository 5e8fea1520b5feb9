#include "proxy/upstream/parent_tunnel.hpp"

#include "base/fd.hpp"
#include "policy/violation.hpp"
#include "proxy/http/connection.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

using Lack = http::Connection::Lack;

constexpr std::size_t max_answer_head = 16 * kib;
constexpr std::size_t max_token_file = 64 * kib;

std::string masked(std::string text, std::string_view secret) {
  constexpr std::string_view mask = "***";
  if (secret.empty()) return text;
  for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + mask.size())) {
    text.replace(at, secret.size(), mask);
  }
  return text;
}

std::unexpected<Refusal> refusal_by_parent(const http::Head& answer, std::string_view authorization) {
  const auto secret = authorization.substr(authorization.find(' ') + 1);
  // Cleaning could put a secret together that was sent back in pieces.
  const std::string phrase = masked(cleaned(masked(answer.phrase, secret)), secret);
  constexpr std::string_view unlisted = "unlisted";
  const bool says_unlisted = answer.phrase.starts_with(unlisted) && !is_alnum(answer.phrase[unlisted.size()]);

  Cause cause = answer.status == 403 || answer.status == 407 ? Cause::parent_refused : Cause::parent_unavailable;
  if (answer.status == 403 && says_unlisted) cause = Cause::parent_unlisted;
  return refuse(cause, fmt::format("the upstream proxy answered {} {}", answer.status, phrase));
}

}  // namespace

Result<std::string> read_token(const std::string& path) {
  const auto content = read_regular_file(path, max_token_file);
  if (!content) return fail("cannot read the parent's token file: {}", content.error().message);
  const auto token = trimmed(*content, " \t\r\n\f\v");
  if (token.empty() || !std::ranges::all_of(token, is_visible)) {
    return fail("the parent's token file must hold one word of visible ASCII");
  }
  return std::string(token);
}

OrRefusal<std::string> authorization_for(const ParentProxy& parent) {
  if (parent.token_file.empty()) return parent.authorization;
  const auto token = read_token(parent.token_file);
  if (!token) return refuse(Cause::parent_unavailable, token.error().message);
  return "Bearer " + *token;
}

Task<OrRefusal<std::unique_ptr<Stream>>> ask_for_tunnel(std::unique_ptr<Stream> stream, const Destination& destination,
                                                        const std::string& authorization, Timer& deadline) {
  http::Connection parent(std::move(stream), http::Parser::Kind::response, max_answer_head);
  http::Head request{.method = "CONNECT", .target = destination.authority()};
  request.fields.push_back({"Host", request.target});
  if (!authorization.empty()) request.fields.push_back({"Proxy-Authorization", authorization});
  parent.queue_head(request);
  parent.stream().flush();

  while (!deadline.expired()) {
    const auto answer = parent.read_head();
    if (answer && answer->status / 100 == 2) co_return parent.release_stream();
    if (answer) co_return refusal_by_parent(*answer, authorization);
    if (answer.error() != Lack::blocked) {
      co_return refuse(Cause::parent_unavailable, "no valid answer from the upstream proxy");
    }
    co_await any_of(parent.stream().changed(), deadline);
  }
  co_return refuse(Cause::parent_unavailable, "the upstream proxy did not answer in time");
}

}  // namespace srt
