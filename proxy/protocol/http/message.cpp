#include "proxy/protocol/http/message.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/text.hpp"

namespace srt::http {
namespace {

bool has_size_of_hop_by_hop(std::string_view name) {
  constexpr std::uint32_t sizes = [] {
    std::uint32_t bits = 0;
    for (const std::string_view each : hop_by_hop_fields) bits |= 1U << each.size();
    return bits;
  }();
  return name.size() < 32 && (sizes >> name.size() & 1) != 0;
}

}  // namespace

const std::string* Head::find(std::string_view name) const {
  const auto found = std::ranges::find_if(fields, [&](const Field& f) { return equal_ignoring_case(f.name, name); });
  return found != fields.end() ? &found->value : nullptr;
}

std::size_t Head::count(std::string_view name) const {
  return std::ranges::count_if(fields, [&](const Field& field) { return equal_ignoring_case(field.name, name); });
}

void Head::set(std::string_view name, std::string_view value) {
  remove(name);
  fields.push_back({std::string(name), std::string(value)});
}

void Head::remove(std::string_view name) {
  std::erase_if(fields, [&](const Field& field) { return equal_folded(field.name, name); });
}

void Head::make_chunked() {
  framing = Framing::chunked;
  content_length.reset();
}

bool Head::has_item(std::string_view name, std::string_view item) const {
  bool found = false;
  for_each_item(name, [&](std::string_view each) { found = found || equal_ignoring_case(each, item); });
  return found;
}

bool Head::is_grpc() const {
  const std::string* type = find("content-type");
  return type != nullptr && starts_with_ignoring_case(*type, "application/grpc");
}

bool Head::has_framed_messages() const {
  const std::string* type = find("content-type");
  return is_grpc() || (type != nullptr && starts_with_ignoring_case(*type, "application/connect+"));
}

bool may_be_trailer(std::string_view name) {
  const auto is = [&](std::string_view other) { return equal_ignoring_case(name, other); };
  return !is("content-length") && !is("host") && !is("transfer-encoding");
}

void remove_hop_by_hop(Head& head) {
  // Only a request's names are folded: it is servers that confuse the spellings.
  const auto normal = [is_request = head.status == 0](char c) { return is_request ? fold(c) : to_lower(c); };
  const auto normalised = [&](std::string_view name) {
    std::string result(name);
    std::ranges::transform(result, result.begin(), normal);
    return result;
  };

  std::vector<std::string> named;
  head.for_each_item("connection", [&](std::string_view name) {
    if (!equal_ignoring_case(name, "keep-alive")) named.push_back(normalised(name));
  });
  std::ranges::sort(named);

  std::erase_if(head.fields, [&](const Field& field) {
    const auto is = [&](std::string_view name) { return std::ranges::equal(field.name, name, {}, normal); };
    return (has_size_of_hop_by_hop(field.name) && std::ranges::any_of(hop_by_hop_fields, is)) ||
           (!named.empty() && std::ranges::binary_search(named, normalised(field.name)));
  });
}

bool is_idempotent(std::string_view method) {
  constexpr std::array<std::string_view, 7> methods = {"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE", "QUERY"};
  return std::ranges::find(methods, method) != methods.end();
}

std::string_view mistaken_for(std::string_view method) {
  if (std::ranges::none_of(method, is_lower)) return {};
  for (const std::string_view standard :
       {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"}) {
    if (equal_ignoring_case(method, standard)) return standard;
  }
  return {};
}

OrRefusal<> check_spelling(std::string_view method) {
  const std::string_view standard = mistaken_for(method);
  if (standard.empty()) return {};
  return refuse(Cause::bad_request, fmt::format("only some servers read the method {} as {}", method, standard));
}

}  // namespace srt::http
