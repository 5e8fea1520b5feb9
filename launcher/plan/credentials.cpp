#include "launcher/plan/credentials.hpp"

#include <fmt/ranges.h>
#include <sha2.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/utf8.hpp"
#include "launcher/plan/entries.hpp"
#include "policy/credentials/aws_profiles.hpp"
#include "policy/credentials/default_hosts.hpp"
#include "policy/credentials/replacer.hpp"
#include "policy/percent.hpp"
#include "policy/settings/report.hpp"

namespace srt::launcher {
namespace {

using Mode = CredentialEntry::Mode;

std::string label_of(std::string_view list, const CredentialEntry& entry) {
  return fmt::format("credentials.{} {}", list, schema::printable(entry.name, entry.name.size()));
}

// The proxy does not look again at what it has put in, so a real value must hold no sentinel.
void expand_sentinels(std::vector<Secret>& secrets, const std::vector<Secret>& earlier) {
  if (earlier.empty()) return;
  std::vector<Dictionary::Entry> entries;
  entries.reserve(earlier.size());
  for (const Secret& secret : earlier) {
    if (!secret.signs_only) entries.push_back({secret.sentinel, secret.real});
  }
  const auto dictionary = std::make_shared<const Dictionary>(std::move(entries));
  for (Secret& secret : secrets) {
    std::string real;
    if (Replacer(dictionary).feed(secret.real, true, real, max_masked_files_size)) secret.real = std::move(real);
  }
}

bool is_too_short_to_hide(const Secret& secret) {
  return !secret.real.empty() &&
         (secret.is_escaped ? percent_decoded(secret.real) : secret.real).size() < shortest_hidden_secret;
}

// The hosts of allow rules are never the default. If there are no others, the secret would silently go nowhere.
std::optional<std::vector<HostPattern>> default_hosts_under(const NetworkSettings& network) {
  auto hosts = default_inject_hosts(network.allowed_domains);
  const bool has_grants = !network.rules.allow_read.empty() || !network.rules.allow_write.empty();
  return hosts && hosts->empty() && has_grants ? std::nullopt : hosts;
}

std::vector<AwsPair> with_usual_pair(std::vector<AwsPair> pairs) {
  const AwsPair usual{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"};
  const auto is_usual = [&](const std::optional<std::string>& name) {
    return name == usual.access_key_id_var || name == usual.secret_access_key_var || name == usual.session_token_var;
  };
  const auto names_one = [&](const AwsPair& pair) {
    return is_usual(pair.access_key_id_var) || is_usual(pair.secret_access_key_var) || is_usual(pair.session_token_var);
  };
  if (std::ranges::none_of(pairs, names_one)) pairs.push_back(usual);
  return pairs;
}

Random seeded_with(std::string_view text) {
  std::seed_seq seed(text.begin(), text.end());
  return [engine = std::mt19937(seed)](std::span<std::uint8_t> bytes) mutable {
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(engine());
  };
}

std::string digest_of(std::initializer_list<std::string_view> parts) {
  SHA2_CTX context;
  SHA256Init(&context);
  for (const std::string_view part : parts) {
    const std::string framed = fmt::format("{}:{}", part.size(), part);
    SHA256Update(&context, reinterpret_cast<const std::uint8_t*>(framed.data()), framed.size());
  }
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digest{};
  return SHA256End(&context, digest.data());
}

}  // namespace

CredentialPlanner::CredentialPlanner(const Settings& settings, const SecretSource& source, Plan& plan)
    : settings_(settings.credentials),
      default_hosts_(default_hosts_under(settings.network)),
      source_(source),
      secrets_(plan.proxy.secrets),
      warnings_(plan.warnings) {}

// A stable sentinel follows from the entry's name alone, so it tells nothing of the secret. One under a key follows
// from the whole text and how it is read too, so that it never comes to stand for another secret there.
Random CredentialPlanner::randomness_for(const CredentialEntry& entry, const std::string& label,
                                         const Text& text) const {
  if (entry.stable_sentinel) return seeded_with(fmt::format("{} {}", text.secrets.size(), entry.name));
  if (source_.key.empty()) return source_.random;
  const std::string decoding = fmt::format("{} {}", std::to_underlying(entry.decode), entry.mask_claims);
  return seeded_with(digest_of({source_.key, label, entry.extract.value_or(""), decoding, text.shown}));
}

Result<> CredentialPlanner::check_hosts() const {
  if (default_hosts_) return {};
  const auto ask_for_hosts = [](const std::string& label) {
    return fail(
        "{}: network.allowedDomains does not name just one host, so say which may get this secret: "
        "add \"injectHosts\": [\"HOST\"] to the entry",
        label);
  };
  for (const CredentialEntry& entry : settings_.env_vars) {
    if (lacks_hosts(entry) && !is_aws_secret_key(entry)) return ask_for_hosts(label_of("envVars", entry));
  }
  const auto file = std::ranges::find_if(settings_.files, lacks_hosts);
  if (file != settings_.files.end()) return ask_for_hosts(label_of("files", *file));
  return {};
}

bool CredentialPlanner::is_aws_secret_key(const CredentialEntry& variable) const {
  return mentions_aws_secret_key(variable.name) ||
         std::ranges::count(settings_.aws_pairs, variable.name, &AwsPair::secret_access_key_var) > 0;
}

Result<> CredentialPlanner::protect_variables(Environment& environment) {
  for (const CredentialEntry& entry : settings_.env_vars) {
    if (entry.mode == Mode::deny) unset_variable(environment, entry.name);
  }
  std::map<std::string, Text> texts;
  std::map<std::string, std::size_t> masked_whole;  // With their positions in `secrets_`.
  for (const CredentialEntry& entry : settings_.env_vars) {
    const auto value = find_variable(environment, entry.name);
    if (!value || value->empty()) continue;  // With a sentinel, the command would take it to have a credential.
    Text& text = texts.try_emplace(entry.name, std::string(*value)).first->second;
    const std::string label = label_of("envVars", entry);
    Result<Masked> masked = mask_variable(entry, text.shown, randomness_for(entry, label, text));
    if (masked && is_aws_secret_key(entry)) {
      for (Secret& secret : masked->secrets) secret.signs_only = true;
    }
    if (auto taken = take(entry, label, std::move(masked), text); !taken) return taken;
    if (text.is_denied) {
      unset_variable(environment, entry.name);
      masked_whole.erase(entry.name);
      continue;
    }
    set_variable(environment, entry.name, text.shown);
    if (!entry.extract && entry.decode == CredentialEntry::Decode::none) {
      masked_whole[entry.name] = secrets_.entries.size() - 1;
    }
  }
  pair_aws_keys(masked_whole);
  return {};
}

void CredentialPlanner::pair_aws_keys(const std::map<std::string, std::size_t>& masked_whole) {
  const auto position = [&](const std::optional<std::string>& name) {
    const auto found = masked_whole.find(name.value_or(""));
    return found != masked_whole.end() ? std::optional(found->second) : std::nullopt;
  };
  for (const AwsPair& pair : with_usual_pair(settings_.aws_pairs)) {
    const auto id = position(pair.access_key_id_var);
    const auto secret = position(pair.secret_access_key_var);
    if (id && secret) {
      secrets_.aws_keys.push_back({*id, *secret, position(pair.session_token_var)});
    } else if (secret) {
      warnings_.push_back(fmt::format("{} is masked but {} is not, so AWS requests cannot be signed again",
                                      pair.secret_access_key_var, pair.access_key_id_var));
    }
  }
}

Result<> CredentialPlanner::mask_files(const Caller& caller, const Files& files, RuleResolver& rules) {
  std::map<std::string, Text> texts;
  std::size_t total_size = 0;
  for (const CredentialEntry& entry : settings_.files) {
    if (entry.mode != Mode::mask) continue;
    auto readings = read_entry({.text = entry.name, .literal = true}, Effect::deny, caller, files);
    if (!readings) return failure_of(readings);
    const Rule rule{std::move(*readings->path), label_of("files", entry)};
    const Resolved file = resolve(files, rule.path);
    if (is_in_dev_or_proc(file.path)) {
      warnings_.push_back(fmt::format("{}: is not masked, since it is in /dev or /proc", rule.origin));
      continue;
    }
    const bool is_pattern = entry.name.find_first_of("*?") != std::string::npos || name_of(entry.name).contains('[');
    if (file.kind == Kind::absent && is_pattern)
      return fail("{}: a masked path is never a pattern; name each file, or use the mode deny", rule.origin);
    // The command could open up a closed directory of the caller's.
    if (file.kind == Kind::unknown && files.is_callers(file.path)) rules.conceal(rule);
    if (file.kind == Kind::absent) rules.conceal(rule);  // Should it appear, there would be no sentinel for it.
    if (!file.exists()) continue;
    if (!texts.contains(file.path)) {
      auto content = rules.rules().hides_all_of(file.path) ? Text{.is_denied = true} : read(file, rule.origin);
      if (!content) return failure_of(content);
      texts.emplace(file.path, std::move(*content));
    }
    Text& text = texts.at(file.path);
    if (!text.is_denied) {
      const std::size_t size = text.shown.size();
      Result<Masked> masked = mask_file(entry, text.shown, randomness_for(entry, rule.origin, text));
      if (auto taken = take(entry, rule.origin, std::move(masked), text); !taken) return taken;
      total_size += std::max(size, text.shown.size());
    }
    if (total_size > max_masked_files_size) {
      return fail("{}: the masked files are over {} MiB in all", rule.origin, max_masked_files_size / mib);
    }
    if (text.is_denied) {
      rules.conceal(rule);
    } else if (!text.secrets.empty()) {
      rules.mask(rule, text.shown);
    }
  }
  for (const auto& [path, text] : texts) pair_aws_keys(path, text);
  return {};
}

// A pair names entries that have one secret, so each of its values is repeated in an entry of its own.
void CredentialPlanner::pair_aws_keys(const std::string& path, const Text& file) {
  if (file.is_denied || std::ranges::none_of(file.secrets, &Secret::signs_only)) return;
  std::map<std::string, MaskedEntry, std::less<>> alone;
  for (const std::size_t at : file.entries) {
    const auto& [hosts, secrets, into, name] = secrets_.entries[at];
    for (const Secret& secret : secrets) alone[secret.sentinel] = {hosts, {secret}, into, name};
  }
  const auto position = [&](std::string_view sentinel) -> std::optional<std::size_t> {
    const auto found = alone.find(sentinel);
    if (found == alone.end()) return std::nullopt;
    secrets_.entries.push_back(found->second);
    return secrets_.entries.size() - 1;
  };
  bool lacks_id = false;
  for (const auto& [id, secret, session_token] : aws_profiles_in(file.shown)) {
    if (!alone.contains(secret)) continue;
    lacks_id = lacks_id || !alone.contains(id);
    if (alone.contains(id)) secrets_.aws_keys.push_back({*position(id), *position(secret), position(session_token)});
  }
  if (lacks_id) {
    warnings_.push_back(
        fmt::format("{}: an AWS secret key is masked but its id is not, so requests cannot be signed again",
                    schema::printable(path, path.size())));
  }
}

Result<CredentialPlanner::Text> CredentialPlanner::read(const Resolved& file, const std::string& label) {
  const auto hidden = [&](std::string_view why) {
    warnings_.push_back(fmt::format("{}: is hidden instead of masked, since it is {}", label, why));
    return Text{.is_denied = true};
  };
  if (file.kind == Kind::directory) return hidden("a directory");
  auto content = source_.read(file.path, max_masked_file_size);
  if (content) return is_utf8(*content) ? Text{std::move(*content)} : hidden("not UTF-8");
  switch (content.error()) {
    case ReadFailure::too_large: return fail("{}: is over {} MiB, too much to mask", label, max_masked_file_size / mib);
    case ReadFailure::not_regular: return hidden("not a regular file");
    case ReadFailure::unreadable: break;
  }
  return Text{.is_denied = true};  // The command might change its mode.
}

Result<> CredentialPlanner::take(const CredentialEntry& entry, const std::string& label, Result<Masked> masked,
                                 Text& text) {
  if (!masked) return fail("{}: {}", label, masked.error().message);
  if (!masked->secrets.empty()) {
    expand_sentinels(masked->secrets, text.secrets);
    text.shown = std::move(masked->sentinel);
    text.secrets.insert(text.secrets.end(), masked->secrets.begin(), masked->secrets.end());
    if (std::ranges::any_of(masked->secrets, is_too_short_to_hide)) {
      warnings_.push_back(fmt::format("{}: a secret under {} bytes is not hidden if its host repeats it", label,
                                      shortest_hidden_secret));
    }
    auto hosts = entry.inject_hosts ? entry.inject_hosts : default_hosts_;
    text.entries.push_back(secrets_.entries.size());
    secrets_.entries.push_back({std::move(hosts), std::move(masked->secrets), entry.inject_into, entry.name});
    return {};
  }
  using enum CredentialEntry::OnNoMatch;
  const std::string problem =
      fmt::format("{}: {} matched nothing to mask", label, entry.extract ? "extract" : "decode");
  switch (entry.on_extract_no_match) {
    case error: return fail("{}, and onExtractNoMatch is \"error\"", problem);
    case warn: warnings_.push_back(problem + ", so the command sees it unprotected (see onExtractNoMatch)"); break;
    case deny: warnings_.push_back(problem + ", so the command does not get it (see onExtractNoMatch)"); break;
  }
  text.is_denied = text.is_denied || entry.on_extract_no_match == deny;
  return {};
}

}  // namespace srt::launcher
