#include "proxy/credentials/range.hpp"

#include "base/error.hpp"
#include "policy/credentials/escapes.hpp"

namespace srt {
namespace {

// Sums of these cannot overflow, here or at the origin.
constexpr std::uint64_t max_position = std::uint64_t{1} << 62;
// In a compressed body, a block's table may stand in the middle of a secret.
constexpr std::size_t longest_code_table = 512;

std::optional<std::uint64_t> parse_position(std::string_view digits) {
  const auto position = parse_unsigned(digits);
  return position ? std::optional(std::min(*position, max_position)) : std::nullopt;
}

bool is_checksum_of_body(const Field& field) {
  return starts_with_ignoring_case(field.name, "x-amz-checksum-") || equal_ignoring_case(field.name, "content-md5") ||
         equal_ignoring_case(field.name, "content-digest");
}

void describe_excerpt(http::Head& response, std::string_view range, std::optional<std::uint64_t> total,
                      std::uint64_t size) {
  response.set("Content-Range", fmt::format("bytes {}/{}", range, total ? std::to_string(*total) : "*"));
  if (response.content_length) response.content_length = size;
  std::erase_if(response.fields, is_checksum_of_body);
}

}  // namespace

std::unexpected<Refusal> unchecked_range() {
  return refuse(Cause::bad_response, "this range cannot be checked for credentials; ask for the whole");
}

std::string_view Excerpt::of(std::string_view piece) {
  const std::size_t skipped = std::min<std::uint64_t>(offset_, piece.size());
  piece = piece.substr(skipped, size_);
  offset_ -= skipped;
  size_ -= piece.size();
  return piece;
}

std::optional<ContentRange> ContentRange::of(const http::Head& response) {
  if (response.count("content-range") != 1) return std::nullopt;
  std::string_view rest = *response.find("content-range");
  if (!equal_ignoring_case(take_until(rest, ' '), "bytes")) return std::nullopt;
  const auto first = parse_position(take_until(rest, '-'));
  const auto last = parse_position(take_until(rest, '/'));
  const auto total = parse_position(rest);
  if (!first || !last || *last < *first || (total ? *total <= *last : rest != "*")) return std::nullopt;
  return ContentRange{*first, *last, total};
}

std::optional<WidenedRange> WidenedRange::widen(http::Head& request, std::size_t longest_secret) {
  request.remove("request-range");
  if (request.method == "HEAD" || request.method == "PUT" || request.method == "PATCH") return std::nullopt;
  const bool is_azures = request.find("x-ms-range") != nullptr;
  const std::string_view name = is_azures ? "x-ms-range" : "Range";
  const std::string* asked = request.find(name);
  const bool is_single = request.count(name) == 1;
  // Some services page their lists by a unit of their own.
  if (asked == nullptr || (is_single && !lowered(*asked).contains("bytes"))) return std::nullopt;
  std::optional<WidenedRange> range = is_single ? parse(*asked) : std::nullopt;
  request.remove("range");
  request.remove(name);
  if (!range) return std::nullopt;
  range->margin_ = longest_escape * longest_secret + longest_code_table;
  request.set(name, range->text());
  return range;
}

bool asks_for_range(const http::Head& request) {
  return request.find("range") != nullptr || request.find("x-ms-range") != nullptr;
}

std::optional<WidenedRange> WidenedRange::parse(std::string_view text) {
  if (!equal_ignoring_case(take_until(text, '='), "bytes") || !text.contains('-')) return std::nullopt;
  const std::string_view first = trimmed(take_until(text, '-'));
  WidenedRange range;
  range.first_ = parse_position(first);
  range.last_ = parse_position(text);
  if ((!range.first_ && !first.empty()) || (!range.last_ && !text.empty())) return std::nullopt;
  const bool is_in_order = range.first_ ? *range.first_ <= range.last_.value_or(max_position) : range.last_.has_value();
  return is_in_order ? std::optional(range) : std::nullopt;
}

std::string WidenedRange::text() const {
  return fmt::format("bytes={}-{}", first_ ? std::to_string(*first_ - std::min(*first_, margin_)) : "",
                     last_ ? std::to_string(*last_ + margin_) : "");
}

OrRefusal<Excerpt> WidenedRange::narrow(http::Head& response) const {
  const auto got = ContentRange::of(response);
  if (!got) return unchecked_range();
  const std::uint64_t got_end = got->last + 1;
  const std::uint64_t got_size = got_end - got->first;
  if (response.content_length.value_or(got_size) != got_size) return unchecked_range();

  const std::uint64_t total = got->total.value_or(got_end);
  const std::uint64_t first = first_ ? *first_ : total - std::min(total, last_.value_or(0));
  if (first >= total) {
    response.status = 416;
    response.phrase = "Range Not Satisfiable";
    describe_excerpt(response, "*", total, 0);
    return Excerpt(0, 0);
  }
  // An origin may send less than it was asked for. Wherever it stopped short of an end, the margin is lost.
  const std::uint64_t safe_first = got->first == 0 ? 0 : got->first + margin_;
  const std::uint64_t safe_end = got_end == total ? total : got_end - std::min(got_end, margin_);
  const std::uint64_t end = std::min(safe_end, first_ && last_ ? *last_ + 1 : total);
  if (first < safe_first || first >= end) return unchecked_range();
  if (end - first != got_size)
    describe_excerpt(response, fmt::format("{}-{}", first, end - 1), got->total, end - first);
  return Excerpt(first - got->first, end - first);
}

}  // namespace srt
