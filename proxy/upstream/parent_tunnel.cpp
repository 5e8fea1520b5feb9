#include "proxy/upstream/parent_tunnel.hpp"

#include "policy/violation.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/protocol/http/connection.hpp"

namespace srt {
namespace {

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
  return refuse(cause, fmt::format("the parent proxy answered {} {}", answer.status, phrase));
}

Result<std::string> token_in(const Result<std::string>& content) {
  if (!content) return fail("cannot read the parent's token file: {}", content.error().message);
  const auto token = trimmed(*content, " \t\r\n\f\v");
  if (token.empty() || !std::ranges::all_of(token, is_visible)) {
    return fail("the parent's token file must hold one word of visible ASCII");
  }
  return std::string(token);
}

}  // namespace

std::shared_ptr<TokenFile> open_token_file(const std::string& path) {
  return std::make_shared<TokenFile>(path, max_token_file, token_in);
}

Task<OrRefusal<std::string>> authorization_from(TokenFile& file, Loop& loop) {
  const bool is_current = co_await file.refresh(loop, patience_with_secret_file);
  const auto token = is_current ? *file.latest() : fail("the parent's token file does not answer");
  if (!token) co_return refuse(Cause::parent_unavailable, token.error().message);
  co_return "Bearer " + *token;
}

Task<OrRefusal<std::unique_ptr<Stream>>> ask_for_tunnel(std::unique_ptr<Stream> stream, const Destination& destination,
                                                        const std::string& authorization, Timer& deadline) {
  http::Connection parent(std::move(stream), http::Parser::Kind::response, max_answer_head);
  http::Head request{.method = "CONNECT", .target = destination.authority()};
  request.fields.push_back({"Host", request.target});
  if (!authorization.empty()) request.fields.push_back({"Proxy-Authorization", authorization});
  parent.queue_head(request);
  parent.stream().flush();

  const auto answer = co_await parent.await_head(deadline);
  if (answer && answer->status / 100 == 2) co_return parent.release_stream();
  if (answer) co_return refusal_by_parent(*answer, authorization);
  co_return refuse(Cause::parent_unavailable, deadline.expired() ? "the parent proxy did not answer in time"
                                                                 : "no valid answer from the parent proxy");
}

}  // namespace srt
