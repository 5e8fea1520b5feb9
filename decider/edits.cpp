#include "base/base64.hpp"
#include "base/utf8.hpp"
#include "decider/header_rules.hpp"
#include "decider/messages.hpp"

namespace srt::decider {
namespace {

std::optional<std::string> to_latin1(std::string_view utf8) {
  std::string bytes;
  while (!utf8.empty()) {
    const char32_t c = take_code_point(utf8).value_or(replacement_character);
    if (c > 0xff) return std::nullopt;
    bytes += static_cast<char>(c);
  }
  return bytes;
}

std::string authorization(const Allow::Credential& credential, const Host& host) {
  // Git on github.com takes a token only as a password.
  if (credential.kind == "github" && host.text() == "github.com") {
    return "Basic " + base64::encode("x-access-token:" + credential.secret);
  }
  return "Bearer " + credential.secret;
}

const Field* find_folded(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find_if(fields, [&](const Field& field) { return equal_folded(field.name, name); });
  return found != fields.end() ? &*found : nullptr;
}

OrRefusal<Fields> additions(const Allow& allow, const Host& host) {
  Fields added;
  for (const auto& [name, values] : allow.set_headers) {
    const Field* earlier = find_folded(added, name);
    const std::string spelling = earlier != nullptr ? earlier->name : name;
    for (const std::string& value : values) {
      auto bytes = to_latin1(value);
      if (!bytes) return refuse(Cause::unusable_edit, "the decider set a header value that is not Latin-1");
      added.push_back({spelling, std::move(*bytes)});
    }
  }
  if (allow.credential) added.push_back({"Authorization", authorization(*allow.credential, host)});
  return added;
}

}  // namespace

OrRefusal<> apply(const Allow& allow, const Host& host, bool may_add, Fields& fields) {
  auto added = additions(allow, host);
  if (!added) return failure_of(added);
  if (!added->empty() && !may_add) {
    return refuse(Cause::plaintext_header_set, "the decider may not add a header to a request that is not in a tunnel");
  }
  std::erase_if(fields, [&](const Field& field) {
    const auto names_it = [&](std::string_view name) { return equal_folded(name, field.name); };
    return std::ranges::any_of(allow.remove_headers, names_it) || find_folded(*added, field.name) != nullptr ||
           (allow.credential && is_credential_header(field.name));
  });
  std::ranges::move(*added, std::back_inserter(fields));
  return {};
}

}  // namespace srt::decider
