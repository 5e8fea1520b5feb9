#include "control/launcher_messages.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/base64.hpp"
#include "control/wire.hpp"

namespace srt::control {
namespace {

constexpr auto role_names = std::to_array<std::string_view>(
    {"http", "socks", "redirected", "dnsDatagrams", "dnsStreams", "localPort", "published", "socketSource"});

// A value need not be UTF-8, so it travels in base64.
json::Value to_json(const Secret& secret) {
  json::Object fields{{"sentinel", secret.sentinel}, {"real", base64::encode(secret.real)}};
  if (secret.signs_only) fields.push_back({"signsOnly", true});
  if (secret.is_escaped) fields.push_back({"escaped", true});
  return fields;
}

json::Value to_json(InjectInto into) {
  json::Array parts;
  if (into.headers) parts.emplace_back("headers");
  if (into.body) parts.emplace_back("body");
  return parts;
}

json::Value to_json(const MaskedEntry& entry) {
  json::Array secrets;
  for (const Secret& secret : entry.secrets) secrets.push_back(to_json(secret));
  json::Object fields{
      {"secrets", std::move(secrets)}, {"injectInto", to_json(entry.inject_into)}, {"name", entry.name}};
  if (!entry.hosts) return fields;
  json::Array hosts;
  for (const HostPattern& host : *entry.hosts) hosts.emplace_back(host.text);
  fields.push_back({"hosts", std::move(hosts)});
  return fields;
}

json::Value to_json(const AwsKey& key) {
  json::Object fields{{"id", key.id}, {"secret", key.secret}};
  if (key.session_token) fields.push_back({"sessionToken", *key.session_token});
  return fields;
}

json::Value to_json(const SocketUse& use) {
  json::Object fields{{"role", role_names.at(std::to_underlying(use.role))}};
  if (use.role == Role::published) fields.push_back({"port", use.port});
  return fields;
}

json::Array list_of(const auto& items) {
  json::Array list;
  for (const auto& item : items) list.push_back(to_json(item));
  return list;
}

std::optional<SocketUse> read_socket_use(const json::Value& value) {
  const auto* name = std::ranges::find(role_names, text_of(value, "role"));
  if (name == role_names.end()) return std::nullopt;
  const auto role = static_cast<Role>(name - role_names.begin());
  if (role != Role::published) return SocketUse{role};
  const auto* member = value.find("port");
  const std::int64_t port = member != nullptr ? member->integer().value_or(0) : 0;
  if (port < 1 || port > UINT16_MAX) return std::nullopt;
  return SocketUse{role, static_cast<std::uint16_t>(port)};
}

std::optional<Secret> read_secret(const json::Value& value) {
  std::string sentinel = text_of(value, "sentinel");
  auto real = base64::decode(text_of(value, "real"));
  if (sentinel.empty() || !real) return std::nullopt;
  return Secret{std::move(sentinel), std::move(*real), is_set(value, "signsOnly"), is_set(value, "escaped")};
}

std::optional<InjectInto> read_inject_into(const json::Value& entry) {
  const json::Value* member = entry.find("injectInto");
  if (member == nullptr) return InjectInto();
  const auto* parts = member->get<json::Array>();
  if (parts == nullptr) return std::nullopt;
  InjectInto into{.headers = false};
  for (const json::Value& part : *parts) {
    const auto* name = part.get<std::string>();
    if (name == nullptr || (*name != "headers" && *name != "body")) return std::nullopt;
    (*name == "headers" ? into.headers : into.body) = true;
  }
  return into;
}

std::optional<HostPattern> read_host(const json::Value& value) {
  const auto* text = value.get<std::string>();
  if (text == nullptr) return std::nullopt;
  auto host = HostPattern::parse(*text, HostPattern::Form::host);
  return host ? std::optional(std::move(*host)) : std::nullopt;
}

std::optional<MaskedEntry> read_masked(const json::Value& value) {
  auto secrets = read_list<Secret>(value, "secrets", read_secret);
  auto hosts = read_list<HostPattern>(value, "hosts", read_host);
  const auto into = read_inject_into(value);
  if (!secrets || !into || (!hosts && value.find("hosts") != nullptr)) return std::nullopt;
  return MaskedEntry{std::move(hosts), std::move(*secrets), *into,
                     text_of(value, "name").substr(0, longest_credential_name)};
}

std::optional<AwsKey> read_aws_key(const json::Value& value, const std::vector<MaskedEntry>& entries) {
  const auto position = [&](std::string_view key) -> std::optional<std::size_t> {
    const auto* member = value.find(key);
    const auto at = static_cast<std::size_t>(member != nullptr ? member->integer().value_or(-1) : -1);
    return at < entries.size() && entries[at].secrets.size() == 1 ? std::optional(at) : std::nullopt;
  };
  const auto id = position("id");
  const auto secret = position("secret");
  const auto token = position("sessionToken");
  if (!id || !secret || (!token && value.find("sessionToken") != nullptr)) return std::nullopt;
  return AwsKey{*id, *secret, token};
}

std::optional<Secrets> secrets_of(const json::Value& message) {
  if (message.find("masked") == nullptr) return Secrets();
  auto entries = read_list<MaskedEntry>(message, "masked", read_masked);
  if (!entries) return std::nullopt;
  auto keys =
      read_list<AwsKey>(message, "awsKeys", [&](const json::Value& key) { return read_aws_key(key, *entries); });
  if (!keys) return std::nullopt;
  for (const AwsKey& key : *keys) (*entries)[key.secret].secrets.front().signs_only = true;
  return Secrets{std::move(*entries), std::move(*keys)};
}

}  // namespace

std::string encode(const Attach& message) {
  json::Object fields{{"settings", json::to_text(message.settings)},
                      {"violations", message.wants_violations},
                      {"sockets", list_of(message.sockets)}};
  if (!message.command_id.empty()) fields.push_back({"commandId", message.command_id});
  if (message.inherits) fields.push_back({"inherit", true});
  if (message.ask_timeout_ms > 0) fields.push_back({"askTimeoutMs", message.ask_timeout_ms});
  if (message.update) fields.push_back({"update", json::to_text(*message.update)});
  if (!message.secrets.entries.empty()) {
    fields.push_back({"masked", list_of(message.secrets.entries)});
    fields.push_back({"awsKeys", list_of(message.secrets.aws_keys)});
  }
  return frame_of("attach", std::move(fields));
}

std::string encode(const Welcome& message) {
  return frame_of("welcome", {{"terminatesTls", message.terminates_tls}, {"wantsWrites", message.wants_writes}});
}

std::string encode(const Ready& message) {
  const json::Array warnings(message.warnings.begin(), message.warnings.end());
  return frame_of("ready", {{"caCertificate", message.ca_certificate}, {"warnings", warnings}});
}

std::string encode(const Update& message) {
  return frame_of(
      "update",
      {{"settings", json::to_text(message.settings)}, {"cut", message.cuts}, {"confirm", message.wants_done}});
}

std::string encode(const Done& message) { return frame_of("done", {{"error", message.error}}); }
std::string encode(const Violation& message) { return frame_of("violation", fields_of(message)); }
std::string encode(const Lost& message) { return frame_of("lost", {{"count", message.count}}); }
std::string encode(const Error& message) { return frame_of("error", {{"message", message.message}}); }

Result<Attach> decode_attach(std::string_view payload) {
  auto message = decode(payload, "launcher", {"attach"});
  if (!message) return failure_of(message);
  auto settings = settings_of(*message, "settings");
  if (!settings) return failure_of(settings);
  auto secrets = secrets_of(*message);
  if (!secrets) return fail("the launcher's secrets are malformed");
  auto sockets = read_list<SocketUse>(*message, "sockets", read_socket_use);
  if (!sockets) return fail("the launcher's list of sockets is malformed");
  Attach attach{.settings = std::move(*settings),
                .wants_violations = is_set(*message, "violations"),
                .secrets = std::move(*secrets),
                .sockets = std::move(*sockets),
                .command_id = text_of(*message, "commandId"),
                .inherits = is_set(*message, "inherit"),
                .ask_timeout_ms = count_of(*message, "askTimeoutMs")};
  if (attach.command_id.size() > max_command_id) return fail("the command's id is over {} bytes", max_command_id);
  if (message->find("update") == nullptr) return attach;
  auto update = settings_of(*message, "update");
  if (!update) return failure_of(update);
  attach.update = std::move(*update);
  return attach;
}

Result<Welcome> decode_welcome(std::string_view payload) {
  auto message = decode(payload, "proxy", {"welcome"});
  if (!message) return failure_of(message);
  return Welcome{is_set(*message, "terminatesTls"), is_set(*message, "wantsWrites")};
}

Result<Ready> decode_ready(std::string_view payload) {
  auto message = decode(payload, "proxy", {"ready"});
  if (!message) return failure_of(message);
  auto warnings = read_list<std::string>(*message, "warnings", read_text);
  return Ready{text_of(*message, "caCertificate"), std::move(warnings).value_or(std::vector<std::string>())};
}

Result<News> decode_news(std::string_view payload) {
  auto message = decode(payload, "launcher", {"update", "violation", "answer"});
  if (!message) return failure_of(message);
  if (text_of(*message, "t") == "violation") return violation_in(*message);
  if (text_of(*message, "t") == "answer") return answer_in(*message);
  auto settings = settings_of(*message, "settings");
  if (!settings) return failure_of(settings);
  return Update{std::move(*settings), is_set(*message, "cut"), is_set(*message, "confirm")};
}

Result<Report> decode_report(std::string_view payload) {
  auto message = decode(payload, "proxy", {"violation", "lost", "question", "withdrawn", "done"});
  if (!message) return failure_of(message);
  if (text_of(*message, "t") == "done") return Done{text_of(*message, "error")};
  if (text_of(*message, "t") == "violation") return violation_in(*message);
  if (text_of(*message, "t") == "question") return ask_in(*message);
  if (text_of(*message, "t") == "withdrawn") return Withdrawn{count_of(*message, "id")};
  auto lost = lost_in(*message);
  return lost ? Result<Report>(*lost) : failure_of(lost);
}

}  // namespace srt::control
