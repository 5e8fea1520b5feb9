#include <bitset>
#include <span>

#include "base/json.hpp"
#include "base/utf8.hpp"
#include "decider/header_rules.hpp"
#include "decider/messages.hpp"

namespace srt::decider {
namespace {

constexpr std::size_t max_part_size = 8 * kib;
// Whether a request fits must not depend on the id that it happens to get.
constexpr std::size_t largest_envelope = std::string_view(R"({"t":"req","id":9007199254740991,})").size();

constexpr bool is_verbatim(char c) { return c >= ' ' && c < '\x7f' && c != '"' && c != '\\'; }

void append_escaped(std::string& out, unsigned char byte) {
  if (byte == '"' || byte == '\\') {
    out += {'\\', static_cast<char>(byte)};
  } else if (byte == '\t') {
    out += "\\t";
  } else if (is_control(byte)) {
    out += fmt::format("\\u{:04x}", byte);
  } else {
    append_utf8(out, byte);
  }
}

// A JSON string in which each byte is the code point of the same number.
void append_latin1(std::string& out, std::string_view bytes) {
  out += '"';
  while (true) {
    const std::size_t run = std::ranges::find_if_not(bytes, [](char c) { return is_verbatim(c); }) - bytes.begin();
    out += bytes.substr(0, run);
    if (run == bytes.size()) break;
    append_escaped(out, bytes[run]);
    bytes.remove_prefix(run + 1);
  }
  out += '"';
}

void append_lowered(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  append_latin1(out, bytes);
  for (char& c : std::span(out).subspan(start)) c = to_lower(c);
}

void append_unless_empty(std::string& out, std::string_view opening, std::string_view bytes) {
  if (bytes.empty()) return;
  out += opening;
  append_latin1(out, bytes);
}

void append_asker(std::string& out, const Asker& asker) {
  const auto add = [&](std::string_view name, std::string_view text) {
    if (!text.empty()) json::append_string(out.append(",\"").append(name).append("\":"), text);
  };
  add("workload", asker.workload);
  if (!asker.labels.empty()) out.append(R"(,"labels":)").append(asker.labels);
  add("subject", asker.subject);
  add("client", asker.client);
  add("scheme", asker.scheme);
}

std::size_t size_in_utf8(std::string_view bytes) {
  return bytes.size() + std::ranges::count_if(bytes, [](unsigned char byte) { return byte >= 0x80; });
}

bool is_host(const Field& field) { return equal_ignoring_case(field.name, "host"); }

// Checks all that needs no grouping by name, and returns the value of Host.
OrRefusal<std::string_view> check_fields(const Fields& fields) {
  const Field* host = nullptr;
  for (const Field& field : fields) {
    if (std::ranges::any_of(field.value, [](unsigned char byte) { return is_control(byte); })) {
      return refuse(Cause::bad_request, "a header value has a control character");
    }
    if (!is_host(field)) continue;
    if (host != nullptr) return refuse(Cause::bad_request, "the request has more than one Host header");
    host = &field;
  }
  if (fields.size() > max_header_values + (host != nullptr ? 1 : 0)) {
    return refuse(Cause::bad_request, fmt::format("the request has more than {} headers", max_header_values));
  }
  return host != nullptr ? trimmed(host->value) : std::string_view();
}

// Returns their size as the limit counts it. `fields` has passed check_fields().
std::size_t append_headers(std::string& out, const Fields& fields) {
  std::bitset<max_header_values + 1> written;
  std::size_t size = 0;
  for (std::size_t first = 0; first < fields.size(); ++first) {
    if (written[first] || is_host(fields[first])) continue;
    const std::string_view name = fields[first].name;
    out += written.none() ? std::string_view(R"(,"headers":{)") : std::string_view(",");
    append_lowered(out, name);
    out += ':';
    size += size_in_utf8(name);
    for (std::size_t at = first; at < fields.size(); ++at) {
      if (at != first && !equal_ignoring_case(fields[at].name, name)) continue;
      const std::string_view value = trimmed(fields[at].value);
      out += at == first ? '[' : ',';
      append_latin1(out, value);
      size += size_in_utf8(value);
      written[at] = true;
    }
    out += ']';
  }
  if (written.any()) out += '}';
  return size;
}

}  // namespace

OrRefusal<Question> Question::about(const Request& request) {
  auto host_header = check_fields(request.fields);
  if (!host_header) return failure_of(host_header);
  std::string_view query = request.target;
  const std::string_view path = take_until(query, '?');
  const std::string_view host = request.destination.host.text();
  for (const std::string_view part : {host, *host_header, request.server_name, path}) {
    if (size_in_utf8(part) > max_part_size) return refuse(Cause::bad_request, "the host or the path is over 8 KiB");
  }

  Question question{.body_size = request.body_size};
  std::string& out = question.members;
  out.reserve(512);
  out += R"("method":)";
  append_latin1(out, request.method);
  out += R"(,"host":)";
  append_latin1(out, host);
  out += R"(,"port":)";
  out += std::to_string(request.destination.port);
  append_unless_empty(out, R"(,"hostHeader":)", *host_header);
  if (!request.server_name.empty()) append_lowered(out += R"(,"sni":)", request.server_name);
  out += R"(,"path":)";
  append_latin1(out, path);
  append_unless_empty(out, R"(,"query":)", query);
  if (request.asker) append_asker(out, *request.asker);
  if (append_headers(out, request.fields) > max_headers_size) {
    return refuse(Cause::bad_request, "the headers are over 64 KiB");
  }
  if (largest_envelope + out.size() > max_frame_size) {
    return refuse(Cause::bad_request, "the target and the headers come to over 1 MiB");
  }
  return question;
}

}  // namespace srt::decider
