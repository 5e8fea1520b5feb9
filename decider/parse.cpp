#include "decider/parse.hpp"

#include <unordered_set>

#include "base/json.hpp"
#include "base/utf8.hpp"
#include "decider/header_rules.hpp"

namespace srt::decider {
namespace {

constexpr std::size_t max_credential_size = 8 * kib;
constexpr std::size_t max_reason_size = kib;
constexpr std::int64_t max_body_size = 32 * mib;
constexpr std::int64_t max_id = (std::int64_t{1} << 53) - 1;

using Strings = std::vector<std::string>;

std::optional<Strings> strings_of(const json::Value* value) {
  const auto* items = value != nullptr ? value->get<json::Array>() : nullptr;
  if (items == nullptr) return std::nullopt;
  Strings strings;
  for (const json::Value& item : *items) {
    const auto* text = item.get<std::string>();
    if (text == nullptr) return std::nullopt;
    strings.push_back(*text);
  }
  return strings;
}

Result<std::int64_t> integer_in(const json::Value& message, std::string_view key, std::int64_t min, std::int64_t max) {
  const json::Value* value = message.find(key);
  const auto number = value != nullptr ? value->integer() : std::nullopt;
  if (!number || *number < min || *number > max) return fail("{} must be an integer from {} to {}", key, min, max);
  return *number;
}

bool has_only(const json::Value& message, std::initializer_list<std::string_view> keys) {
  return std::ranges::all_of(*message.get<json::Object>(), [&](const json::Member& member) {
    return std::ranges::find(keys, member.key) != keys.end();
  });
}

bool are_distinct(const Strings& strings) {
  return std::unordered_set<std::string_view>(strings.begin(), strings.end()).size() == strings.size();
}

bool has_control_in_utf8(std::string_view utf8) {
  while (!utf8.empty()) {
    if (is_control(take_code_point(utf8).value_or(0))) return true;
  }
  return false;
}

std::size_t total_size(const Strings& strings) {
  std::size_t size = 0;
  for (const std::string& text : strings) size += text.size();
  return size;
}

Result<json::Value> parse_message(std::string_view frame, std::string_view type) {
  auto message = json::parse(frame);
  if (!message) return fail("a frame is not strict JSON: {}", message.error().message);
  if (message->text_at("t") != type) return fail(R"(expected an object with "t":"{}")", type);
  return std::move(*message);
}

Result<std::vector<HostPattern>> parse_list(const json::Value& hello, std::string_view key) {
  const auto entries = strings_of(hello.find(key));
  if (!entries) return fail("{} must be an array of strings", key);
  if (!are_distinct(*entries)) return fail("{} has an entry twice", key);
  std::vector<HostPattern> patterns;
  for (const std::string& entry : *entries) {
    auto pattern = parse_list_entry(entry);
    if (!pattern) return fail("{}[{}] {}", key, patterns.size(), pattern.error().message);
    patterns.push_back(std::move(*pattern));
  }
  return patterns;
}

Result<> check_editable(std::string_view key, std::string_view name) {
  if (!is_token(name) || std::ranges::any_of(name, is_upper)) return fail("{} takes only lower-case header names", key);
  if (is_framing_header(name)) return fail("{} may not name a framing header", key);
  return {};
}

Result<> read_set_headers(const json::Value& value, Allow& allow) {
  const auto* members = value.get<json::Object>();
  if (members == nullptr || members->empty()) return fail("setHeaders must be an object, and left out if empty");
  std::size_t count = 0;
  std::size_t size = 0;
  for (const auto& [name, array] : *members) {
    if (auto editable = check_editable("setHeaders", name); !editable) return editable;
    if (is_credential_header(name)) return fail("setHeaders may not name a credential header");
    auto values = strings_of(&array);
    if (!values) return fail("setHeaders must give each name an array of strings");
    if (std::ranges::any_of(*values, has_control_in_utf8)) return fail("setHeaders has a control character in a value");
    count += std::max<std::size_t>(values->size(), 1);
    size += name.size() + total_size(*values);
    allow.set_headers.emplace_back(name, std::move(*values));
  }
  if (count > max_header_values || size > max_headers_size) return fail("setHeaders is over 190 values or 64 KiB");
  return {};
}

Result<> read_remove_headers(const json::Value& value, Allow& allow) {
  auto names = strings_of(&value);
  if (!names || names->empty()) return fail("removeHeaders must be an array of strings, and left out if empty");
  if (names->size() > max_header_values || total_size(*names) > max_headers_size) {
    return fail("removeHeaders is over 190 names or 64 KiB");
  }
  if (!are_distinct(*names)) return fail("removeHeaders has a name twice");
  for (const std::string& name : *names) {
    if (auto editable = check_editable("removeHeaders", name); !editable) return editable;
  }
  allow.remove_headers = std::move(*names);
  return {};
}

Result<> read_credential(const json::Value& message, Allow& allow) {
  const std::string_view kind = message.text_at("cred");
  const std::string_view secret = message.text_at("credential");
  if (kind.empty() || secret.empty()) return fail("cred and credential go together, as strings that are not empty");
  if (secret.size() > max_credential_size || !std::ranges::all_of(secret, is_visible)) {
    return fail("credential must be at most {} characters of visible ASCII", max_credential_size);
  }
  allow.credential = {std::string(kind), std::string(secret)};
  return {};
}

Result<Verdict> parse_allow(const json::Value& message) {
  if (!has_only(message, {"t", "id", "action", "setHeaders", "removeHeaders", "cred", "credential"})) {
    return fail("an allow has an unknown field");
  }
  Allow allow;
  for (const auto& [key, value] : *message.get<json::Object>()) {
    Result<> read;
    if (key == "setHeaders") read = read_set_headers(value, allow);
    if (key == "removeHeaders") read = read_remove_headers(value, allow);
    if (key == "cred" || key == "credential") read = read_credential(message, allow);
    if (!read) return failure_of(read);
  }
  return allow;
}

Result<Verdict> parse_deny(const json::Value& message) {
  if (!has_only(message, {"t", "id", "action", "status", "reason"})) return fail("a deny has an unknown field");
  auto status = integer_in(message, "status", 400, 599);
  if (!status) return failure_of(status);
  const json::Value* given = message.find("reason");
  const std::string_view reason = message.text_at("reason");
  if (given != nullptr && (reason.empty() || reason.size() > max_reason_size || has_control_in_utf8(reason))) {
    return fail("reason must be a string of 1 to {} bytes with no control character", max_reason_size);
  }
  return Deny{static_cast<int>(*status), std::string(reason)};
}

Result<Verdict> parse_need_body(const json::Value& message) {
  if (!has_only(message, {"t", "id", "action", "max"})) return fail("a need_body has an unknown field");
  auto max = integer_in(message, "max", 1, max_body_size);
  if (!max) return failure_of(max);
  return NeedBody{static_cast<std::size_t>(*max)};
}

Result<Verdict> parse_action(const json::Value& message) {
  const std::string_view action = message.text_at("action");
  if (action == "allow") return parse_allow(message);
  if (action == "deny") return parse_deny(message);
  if (action == "need_body") return parse_need_body(message);
  return fail("action must be allow, deny or need_body");
}

// Most frames are this one but for the id, and need no parser. Any other spelling takes the long way.
std::optional<std::uint64_t> id_of_plain_allow(std::string_view frame) {
  constexpr std::string_view before = R"({"t":"verdict","id":)";
  constexpr std::string_view after = R"(,"action":"allow"})";
  if (!frame.starts_with(before)) return std::nullopt;
  frame.remove_prefix(before.size());
  if (!frame.ends_with(after) || frame.starts_with('0')) return std::nullopt;
  frame.remove_suffix(after.size());
  const auto id = parse_unsigned(frame);
  return id && *id <= max_id ? id : std::nullopt;
}

}  // namespace

Result<Hello> parse_hello(std::string_view frame) {
  auto message = parse_message(frame, "hello");
  if (!message) return failure_of(message);
  if (!integer_in(*message, "proto", 1, 1)) return fail("proto must be 1");
  if (!has_only(*message, {"t", "proto", "allowedDomains", "deniedDomains", "identity"})) {
    return fail("the hello has an unknown field");
  }
  auto allowed = parse_list(*message, "allowedDomains");
  if (!allowed) return failure_of(allowed);
  auto denied = parse_list(*message, "deniedDomains");
  if (!denied) return failure_of(denied);
  const json::Value* identity = message->find("identity");
  if (identity != nullptr && identity->get<bool>() == nullptr) return fail("identity must be true or false");
  return Hello{std::move(*allowed), std::move(*denied), identity != nullptr && *identity->get<bool>()};
}

Result<Ruling> parse_verdict(std::string_view frame) {
  if (const auto id = id_of_plain_allow(frame)) return Ruling{*id, Allow{}};
  auto message = parse_message(frame, "verdict");
  if (!message) return failure_of(message);
  auto id = integer_in(*message, "id", 1, max_id);
  if (!id) return failure_of(id);
  auto verdict = parse_action(*message);
  if (!verdict) return failure_of(verdict);
  return Ruling{static_cast<std::uint64_t>(*id), std::move(*verdict)};
}

}  // namespace srt::decider
