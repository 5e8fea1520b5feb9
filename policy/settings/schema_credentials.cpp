#include "base/text.hpp"
#include "policy/fields.hpp"
#include "policy/settings/regex.hpp"
#include "policy/settings/schema.hpp"

namespace srt::schema {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; });
}

constexpr auto variable_name = string_that(is_variable_name, "must be letters, digits and _, with no digit first");

std::string capturing_regex(const Field& field) {
  const auto* source = field.as<std::string>("a string");
  if (source == nullptr) return {};
  if (const auto regex = Regex::compile(*source); !regex) {
    field.error("is not a usable regular expression: " + regex.error().message);
  } else if (regex->group_count() == 0) {
    field.error("needs a capturing group around the secret");
  }
  return *source;
}

CredentialEntry::Decode decoding(const Field& field) {
  one_of("jwt")(field);
  return CredentialEntry::Decode::jwt;
}

InjectInto request_parts(const Field& field) {
  enum class Part : std::uint8_t { headers, body };
  const std::vector<Part> parts = non_empty_list_of(one_of<Part>("headers", "body"))(field);
  return {.headers = std::ranges::count(parts, Part::headers) > 0, .body = std::ranges::count(parts, Part::body) > 0};
}

void describe_masking(Members& keys, CredentialEntry& entry) {
  keys.required("mode", entry.mode, one_of<CredentialEntry::Mode>("deny", "mask"));
  keys.optional("extract", entry.extract, capturing_regex);
  keys.optional("onExtractNoMatch", entry.on_extract_no_match,
                one_of<CredentialEntry::OnNoMatch>("warn", "deny", "error"));
  keys.optional("decode", entry.decode, decoding);
  keys.optional("maskClaims", entry.mask_claims, non_empty_list_of(text));
  if (keys.has("maskClaims") && !keys.has("decode")) keys.error("maskClaims", "needs \"decode\": \"jwt\" beside it");
  keys.optional("injectInto", entry.inject_into, request_parts);
  keys.optional("stableSentinel", entry.stable_sentinel, boolean);
  if (entry.mode == CredentialEntry::Mode::mask) {
    keys.optional("injectHosts", entry.inject_hosts, non_empty_list_of(host));
  } else {
    keys.optional("injectHosts", entry.inject_hosts, list_of(host));
  }
}

void describe_file(Members& keys, CredentialEntry& file) {
  keys.required("path", file.name, user_path);
  describe_masking(keys, file);
  keys.optional("maskDuplicates", file.mask_duplicates, boolean);
  if (file.mode == CredentialEntry::Mode::mask && file.name.ends_with('/')) {
    keys.error("path", "may not end in /, as only a single file can be masked");
  }
}

void describe_variable(Members& keys, CredentialEntry& variable) {
  keys.required("name", variable.name, variable_name);
  describe_masking(keys, variable);
}

void describe_aws_pair(Members& keys, AwsPair& pair) {
  keys.close();
  keys.required("accessKeyIdVar", pair.access_key_id_var, variable_name);
  keys.required("secretAccessKeyVar", pair.secret_access_key_var, variable_name);
  keys.optional("sessionTokenVar", pair.session_token_var, variable_name);
}

void describe_sigv4(Members& keys, Sigv4Settings& sigv4) {
  constexpr auto action = one_of<Sigv4Settings::Action>("deny", "passthrough");
  keys.close();
  keys.optional("streaming", sigv4.streaming, action);
  keys.optional("presigned", sigv4.presigned, action);
  keys.optional("sigv4a", sigv4.sigv4a, action);
}

bool is_user_name(std::string_view name) { return !name.contains(':') && !has_control(name); }

bool is_settable_header(std::string_view name) {
  const std::string plain = folded(name);
  return is_token(name) && plain != "host" && plain != "expect" && std::ranges::count(hop_by_hop_fields, plain) == 0;
}

// A short one would turn up in requests by chance, and be replaced there.
bool is_placeholder(std::string_view text) {
  return text.size() >= 8 && text.size() <= 256 && std::ranges::all_of(text, is_visible);
}

void describe_injection(Members& keys, InjectEntry& entry, bool takes_value) {
  using enum InjectEntry::Placement;
  keys.close();
  keys.required("hosts", entry.hosts, non_empty_list_of(host_with_port));
  keys.optional("file", entry.file, path);
  keys.optional("env", entry.variable, variable_name);
  keys.optional("value", entry.value, text);
  if (keys.has("value") && !takes_value) keys.error("value", "is for the admin API; in a file, give file or env");
  if (std::ranges::count(std::array{keys.has("file"), keys.has("env"), keys.has("value")}, true) != 1) {
    keys.error("file",
               takes_value ? "is needed, or else env or value, and only one" : "is needed, or else env, and not both");
  }

  keys.required("as", entry.placement, one_of<InjectEntry::Placement>("bearer", "basic", "header", "placeholder"));
  const auto detail = [&](InjectEntry::Placement placement, std::string_view key, std::string& out,
                          const auto& reader) {
    keys.optional(key, out, reader);
    if (entry.placement == placement) keys.require(key);
    if (entry.placement != placement && keys.has(key)) keys.error(key, "does not go with this value of \"as\"");
  };
  detail(basic, "user", entry.user, string_that(is_user_name, "may hold no colon and no control character"));
  detail(header, "header", entry.header,
         string_that(is_settable_header, "must name an end-to-end header other than Host"));
  detail(placeholder, "placeholder", entry.placeholder,
         string_that(is_placeholder, "must be 8 to 256 visible ASCII characters"));
  keys.optional("injectInto", entry.inject_into, request_parts);
  if (entry.placement != placeholder && keys.has("injectInto")) {
    keys.error("injectInto", "does not go with this value of \"as\"");
  }
}

void describe_secrets(Members& keys, CredentialSettings& credentials, bool takes_values) {
  keys.close();
  keys.optional("files", credentials.files, list_of(object<CredentialEntry>(describe_file)));
  keys.optional("envVars", credentials.env_vars, list_of(object<CredentialEntry>(describe_variable)));
  keys.optional("allowPlaintextInject", credentials.allow_plaintext_inject, boolean);
  keys.optional("awsPairs", credentials.aws_pairs, list_of(object<AwsPair>(describe_aws_pair)));
  keys.optional("sigv4", credentials.sigv4, object<Sigv4Settings>(describe_sigv4));
  keys.optional("inject", credentials.inject, list_of(object<InjectEntry>([=](Members& inner, InjectEntry& entry) {
                  describe_injection(inner, entry, takes_values);
                })));
}

}  // namespace

void describe_credentials(Members& keys, CredentialSettings& credentials) {
  describe_secrets(keys, credentials, /*takes_values=*/false);
}

void describe_credentials_with_values(Members& keys, CredentialSettings& credentials) {
  describe_secrets(keys, credentials, /*takes_values=*/true);
}

}  // namespace srt::schema
