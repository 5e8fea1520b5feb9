#include <memory>
#include <string>

#include "policy/credentials/spellings.hpp"
#include "proxy/credentials/coded_body.hpp"
#include "proxy/credentials/range.hpp"
#include "proxy/credentials/websocket_filter.hpp"
#include "test/fuzz/targets.hpp"

namespace srt::fuzz {
namespace {

constexpr std::string_view hidden_secret = "a/secret";

BodyFilter make_hider() {
  std::vector<Dictionary::Entry> entries;
  add_spellings(entries, hidden_secret);
  BodyFilter hider;
  hider.add_with_escapes(std::make_shared<const Dictionary>(std::move(entries)));
  return hider;
}

// Nothing if it is refused.
std::optional<std::string> filtered_in_steps(StreamFilter&& filter, std::string_view input, std::size_t step) {
  std::string out;
  while (!input.empty()) {
    const std::string_view piece = take_piece(input, step);
    const auto passed = filter.pass(piece, input.empty());
    if (!passed) return std::nullopt;
    out += *passed;
  }
  return out;
}

void check_text(std::string_view input) {
  const auto hide = [&](std::size_t step) {
    BodyFilter hider = make_hider();
    hider.keep_length();
    std::string out;
    for (auto rest = input; !rest.empty();) out += hider.pass(take_piece(rest, step), false).value_or("");
    return out.append(hider.pass("", true).value_or(""));
  };
  expect_same_for_any_split(input, hide);
  expect(hide(SIZE_MAX).size() == input.size() && !hide(SIZE_MAX).contains(hidden_secret));
}

// Its first line is the client's Range, and its second the origin's Content-Range.
void check_range(std::string_view input) {
  http::Head request{.method = "GET", .fields = {{"Range", std::string(take_until(input, '\n'))}}};
  http::Head response{.status = 206, .fields = {{"Content-Range", std::string(take_until(input, '\n'))}}};
  const auto range = WidenedRange::widen(request, hidden_secret.size());
  const auto sent = ContentRange::of(response);
  if (!range || !range->narrow(response) || response.status == 416) return;
  const auto passed = ContentRange::of(response);
  expect(sent && passed && passed->first >= sent->first && passed->last <= sent->last);
}

}  // namespace

void hiding(std::string_view input) {
  check_text(input);
  check_range(input);
  const auto frames = filtered_in_steps(WebSocketFilter(make_hider()), input, 1 + input.size() % 13);
  expect(!frames || frames->size() <= input.size());
  for (const char* coding : {"gzip", "br"}) {
    expect(filtered_in_steps(CodedBody(coding, make_hider()), input, 7).value_or(std::string(input)) == input);
    expect(input.starts_with(filtered_in_steps(CodedMessages(coding, make_hider()), input, 7).value_or("")));
  }
}

}  // namespace srt::fuzz
