#include "proxy/credentials/vault.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "policy/credentials/default_hosts.hpp"
#include "policy/credentials/spellings.hpp"
#include "policy/percent.hpp"
#include "proxy/os/process.hpp"

namespace srt {
namespace {

constexpr std::size_t max_keyrings = 256;
constexpr std::size_t max_retired = 4;

std::size_t bytes_in(const std::vector<Dictionary::Entry>& entries) {
  std::size_t bytes = 0;
  for (const Dictionary::Entry& entry : entries) bytes += entry.from.size() + entry.to.size() + entry.name.size();
  return bytes;
}

std::unexpected<Refusal> unreadable(std::size_t injection) {
  return refuse(Cause::missing_secret, "the proxy cannot read its credential for this host",
                fmt::format("credentials.inject.{}", injection));
}

std::string basic_login(const InjectEntry& entry, std::string_view password) {
  return base64::encode(fmt::format("{}:{}", entry.user, password));
}

// Empty for a placeholder.
std::string_view header_of(const InjectEntry& entry) {
  using enum InjectEntry::Placement;
  return entry.placement == bearer || entry.placement == basic ? "Authorization" : std::string_view(entry.header);
}

bool have_same_place(const InjectEntry& one, const InjectEntry& other) {
  return std::tie(one.placement, one.header, one.placeholder) ==
             std::tie(other.placement, other.header, other.placeholder) &&
         std::ranges::equal(one.hosts, other.hosts, {}, &HostPattern::text, &HostPattern::text);
}

}  // namespace

struct Vault::Draft {
  void inject(const std::string& sentinel, const std::string& real, InjectInto into, const std::string& name) {
    if (into.headers) to_real_in_headers.push_back({.from = sentinel, .to = real, .name = name});
    if (into.body) to_real_in_body.push_back({.from = sentinel, .to = real, .name = name});
  }
  void inject(const Secret& secret, const MaskedEntry& entry) {
    inject(secret.sentinel, secret.real, entry.inject_into, entry.name);
    if (secret.is_escaped && entry.inject_into.headers)
      to_real_in_logins.push_back({.from = secret.sentinel, .to = percent_decoded(secret.real), .name = entry.name});
  }
  void hide(const Secret& secret) {
    add_spellings(to_sentinel, secret.real, secret.sentinel);
    if (secret.is_escaped) add_spellings(to_sentinel, percent_decoded(secret.real), secret.sentinel);
  }

  std::vector<Dictionary::Entry> to_real_in_headers;
  std::vector<Dictionary::Entry> to_real_in_logins;
  std::vector<Dictionary::Entry> to_real_in_body;
  std::vector<Dictionary::Entry> to_sentinel;
  Keyring keyring;
};

Vault::Vault(const NetworkSettings& network, const CredentialSettings& credentials, Secrets masked)
    : masked_(std::move(masked)),
      plaintext_allowed_(credentials.allow_plaintext_inject),
      sigv4_(credentials.sigv4),
      keyrings_(max_keyrings) {
  for (const InjectEntry& entry : credentials.inject) injections_.push_back({entry, Source(entry)});

  std::size_t number = 0;
  const auto index_next = [&](const std::vector<HostPattern>& hosts) {
    for (const HostPattern& pattern : hosts) by_host_.add(pattern, number);
    ++number;
  };
  const auto default_hosts = default_inject_hosts(network.allowed_domains).value_or(std::vector<HostPattern>());
  for (const MaskedEntry& entry : masked_.entries) index_next(entry.hosts ? *entry.hosts : default_hosts);
  for (const Injection& injection : injections_) index_next(injection.entry.hosts);
}

Result<std::unique_ptr<Vault>> Vault::create(const NetworkSettings& network, const CredentialSettings& credentials,
                                             Secrets masked, std::vector<std::string>& warnings) {
  if (masked.entries.empty() && credentials.inject.empty()) return nullptr;
  if (auto forbidden = forbid_core_dumps(); !forbidden) return failure_of(forbidden);
  std::unique_ptr<Vault> vault(new Vault(network, credentials, std::move(masked)));
  for (std::size_t at = 0; at < vault->injections_.size(); ++at) {
    const auto& [entry, source, retired] = vault->injections_[at];
    if (source.value() && source.value()->size() < shortest_hidden_secret) {
      warnings.push_back(
          fmt::format("credentials.inject.{}: a secret under {} bytes is not hidden if its host repeats it", at,
                      shortest_hidden_secret));
    }
    if (source.value()) continue;
    const std::string& cause = source.value().error().message;
    // A file may yet appear; a variable never will.
    if (entry.value) return fail("credentials.inject.{}.value: {}", at, cause);
    if (!entry.file) return fail("credentials.inject.{}.env: cannot use the variable: {}", at, cause);
    warnings.push_back(
        fmt::format("credentials.inject.{}.file: its hosts are refused until this is mended: {}", at, cause));
  }
  return vault;
}

std::vector<std::size_t> Vault::entries_for(const Destination& destination) const {
  std::vector<std::size_t> numbers = by_host_.find(destination);
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

bool Vault::is_overridden(std::size_t number, const std::vector<std::size_t>& numbers) const {
  const auto header_at = [&](std::size_t at) { return header_of(injections_[at - masked_.entries.size()].entry); };
  const std::string_view header = header_at(number);
  const auto overrides = [&](std::size_t other) {
    return other > number && equal_ignoring_case(header_at(other), header);
  };
  return !header.empty() && std::ranges::any_of(numbers, overrides);
}

Task<OrRefusal<>> Vault::refresh_for(const Destination& destination, Loop& loop) {
  const std::vector<std::size_t> numbers = injections_.empty() ? std::vector<std::size_t>() : entries_for(destination);
  for (const std::size_t number : numbers) {
    const std::size_t at = number - masked_.entries.size();
    Source::File* file = number >= masked_.entries.size() ? injections_[at].source.file() : nullptr;
    if (file == nullptr) continue;
    const bool is_current = co_await file->refresh(loop, patience_with_secret_file);
    if (!is_current && !is_overridden(number, numbers)) co_return unreadable(at);
  }
  co_return OrRefusal<>();
}

OrRefusal<std::shared_ptr<const Keyring>> Vault::keyring_for(const Destination& destination, Passage passage) {
  const std::vector<std::size_t> numbers = entries_for(destination);
  if (numbers.empty()) return nullptr;

  const std::lock_guard lock(mutex_);
  const std::size_t first_injection = masked_.entries.size();
  std::string key = std::to_string(std::to_underlying(passage));
  for (const std::size_t number : numbers) {
    key.append(" ").append(std::to_string(number));
    if (number < first_injection) continue;
    Injection& injection = injections_[number - first_injection];
    catch_up(injection);
    if (passage > Passage::plain && !injection.source.value() && !is_overridden(number, numbers))
      return unreadable(number - first_injection);
  }
  if (const auto* known = keyrings_.find(key)) return *known;
  auto keyring = build_keyring(numbers, passage);
  if (keyring) keyrings_.put(key, *keyring);
  return keyring;
}

OrRefusal<std::shared_ptr<const Keyring>> Vault::build_keyring(const std::vector<std::size_t>& numbers,
                                                               Passage passage) {
  Draft draft;
  for (const std::size_t number : numbers) {
    if (number < masked_.entries.size()) {
      add_masked(number, passage, draft);
    } else {
      add_injection(injections_[number - masked_.entries.size()],
                    is_overridden(number, numbers) ? Passage::hide_only : passage, draft);
    }
  }
  if (!has_room_for(draft)) keyrings_.clear();
  if (!has_room_for(draft)) return refuse(Cause::buffer_limit, "too many of this command's secrets are in use at once");
  draft.keyring.to_real_in_headers = dictionary_of(std::move(draft.to_real_in_headers));
  draft.keyring.to_real_in_logins = dictionary_of(std::move(draft.to_real_in_logins));
  draft.keyring.to_real_in_body = dictionary_of(std::move(draft.to_real_in_body));
  draft.keyring.to_sentinel = dictionary_of(std::move(draft.to_sentinel));
  return std::make_shared<Keyring>(std::move(draft.keyring));
}

bool Vault::has_room_for(const Draft& draft) {
  if (!max_bytes_) return true;
  std::erase_if(built_, [](const Built& each) { return each.dictionary.expired(); });
  std::size_t bytes = bytes_in(draft.to_real_in_headers) + bytes_in(draft.to_real_in_logins) +
                      bytes_in(draft.to_real_in_body) + bytes_in(draft.to_sentinel);
  for (const Built& each : built_) bytes += each.bytes;
  return bytes <= *max_bytes_;
}

std::shared_ptr<const Dictionary> Vault::dictionary_of(std::vector<Dictionary::Entry> entries) {
  if (entries.empty()) return nullptr;
  const std::size_t bytes = bytes_in(entries);
  auto dictionary = std::make_shared<const Dictionary>(std::move(entries));
  if (max_bytes_) built_.push_back({dictionary, bytes});
  return dictionary;
}

void Vault::catch_up(Injection& injection) {
  const Result<std::string> before = injection.source.value();
  if (!injection.source.catch_up()) return;
  keyrings_.clear();
  if (before) retire(injection, *before);
}

void Vault::retire(Injection& injection, const std::string& value) {
  if (injection.source.value() == value) return;
  std::erase(injection.retired, value);
  injection.retired.push_back(value);
  if (injection.retired.size() > max_retired) injection.retired.erase(injection.retired.begin());
}

void Vault::remember(Vault& previous) {
  const std::lock_guard lock(previous.mutex_);
  for (const Injection& old : previous.injections_) {
    // A value has no source to know it by. If nothing stands in its place, any other may be its successor.
    const auto has_place = [&](const Injection& each) {
      return each.entry.value && have_same_place(each.entry, old.entry);
    };
    const bool goes_by_place = old.entry.value && std::ranges::any_of(injections_, has_place);
    for (Injection& injection : injections_) {
      if (old.entry.file != injection.entry.file || old.entry.variable != injection.entry.variable) continue;
      if (goes_by_place && !has_place(injection)) continue;
      for (const std::string& value : old.retired) retire(injection, value);
      if (old.source.value()) retire(injection, *old.source.value());
    }
  }
}

// A host that may get a secret by one passage could repeat it by any, so hiding does not depend on the passage.
void Vault::add_masked(std::size_t index, Passage passage, Draft& draft) const {
  const MaskedEntry& entry = masked_.entries[index];
  const bool may_inject = passage == Passage::terminated || (plaintext_allowed_ && passage != Passage::hide_only);
  for (const Secret& secret : entry.secrets) {
    if (may_inject && !secret.signs_only) draft.inject(secret, entry);
    draft.hide(secret);
  }
  const auto secret_at = [&](std::size_t at) -> const Secret& { return masked_.entries[at].secrets.front(); };
  for (const AwsKey& aws : masked_.aws_keys) {
    if (aws.id != index) continue;
    sigv4::Key key{secret_at(aws.id).real, secret_at(aws.secret).real};
    draft.hide(secret_at(aws.secret));
    if (aws.session_token) {
      key.session_token = secret_at(*aws.session_token).real;
      draft.hide(secret_at(*aws.session_token));
    }
    if (passage != Passage::terminated) continue;
    draft.keyring.aws_keys.push_back(
        {secret_at(aws.id).sentinel, secret_at(aws.secret).sentinel, key, masked_.entries[aws.secret].name});
  }
}

void Vault::add_injection(const Injection& injection, Passage passage, Draft& draft) {
  using enum InjectEntry::Placement;
  const InjectEntry& entry = injection.entry;
  const auto hide = [&](const std::string& real) {
    if (entry.placement == placeholder) return add_spellings(draft.to_sentinel, real, entry.placeholder);
    add_spellings(draft.to_sentinel, real);
    if (entry.placement == basic) add_spellings(draft.to_sentinel, basic_login(entry, real));
  };
  std::ranges::for_each(injection.retired, hide);
  if (!injection.source.value()) return;
  const std::string& real = *injection.source.value();
  hide(real);
  if (passage <= Passage::plain) return;

  const std::string name = entry.file ? *entry.file : entry.variable.value_or("value");
  if (entry.placement != placeholder) draft.keyring.injected_names.push_back(name);
  Fields& fields = draft.keyring.injected;
  switch (entry.placement) {
    case bearer: fields.push_back({"Authorization", "Bearer " + real}); break;
    case basic: fields.push_back({"Authorization", "Basic " + basic_login(entry, real)}); break;
    case header: fields.push_back({entry.header, real}); break;
    case placeholder: draft.inject(entry.placeholder, real, entry.inject_into, name); break;
  }
}

bool Vault::passes_through(sigv4::Shape shape) {
  const std::lock_guard lock(mutex_);
  const auto action = shape == sigv4::Shape::streaming   ? sigv4_.streaming
                      : shape == sigv4::Shape::presigned ? sigv4_.presigned
                                                         : sigv4_.sigv4a;
  return action == Sigv4Settings::Action::passthrough;
}

void Vault::set_sigv4(const Sigv4Settings& settings) {
  const std::lock_guard lock(mutex_);
  sigv4_ = settings;
}

}  // namespace srt
