#include "policy/matcher.hpp"

#include <algorithm>

namespace srt {
namespace {

// The part of a key that says what login a workload needs.
enum class Needs : std::uint8_t { nothing, some_login, user, password, some_token, issuer };

constexpr std::size_t mixed(std::size_t key, std::size_t part) {
  return (key ^ part) * 0x9e3779b97f4a7c15 + (key >> 29) + 1;
}

std::size_t mixed(std::size_t key, std::string_view part) { return mixed(key, std::hash<std::string_view>{}(part)); }

std::size_t mixed(std::size_t key, const IpRange& range) {
  const auto bytes = range.first.bytes();
  return mixed(mixed(key, range.prefix()), std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

std::size_t login_key(Needs needs, const auto&... parts) {
  std::size_t key = std::to_underlying(needs);
  ((key = mixed(key, std::string_view(parts))), ...);
  return key;
}

std::span<const ClaimCondition> claims_of(const MatchSettings& match) {
  return match.token ? std::span(match.token->claims) : std::span<const ClaimCondition>();
}

std::optional<std::size_t> prefix_length(std::string_view wanted) {
  return wanted.ends_with('*') ? std::optional(wanted.size() - 1) : std::nullopt;
}

// How much text its wildcard claims spell out, each at its widest.
std::size_t fixed_length(std::span<const ClaimCondition> claims) {
  constexpr std::size_t most = 255;
  std::size_t length = 0;
  for (const ClaimCondition& claim : claims) {
    const auto length_of = [&](const std::string& wanted) { return prefix_length(wanted).value_or(most); };
    if (!claim.is_exact()) length += length_of(std::ranges::min(claim.values, {}, length_of));
  }
  return std::min(length, most);
}

// What a client proves counts most, then its claims, a narrower range and a listener.
std::uint64_t specificity_rank(const MatchSettings& match, std::optional<std::size_t> prefix) {
  const auto claims = claims_of(match);
  const std::initializer_list<std::size_t> merits = {
      match.password_hash || match.token ? 1U : 0U,
      match.client_names.empty() && match.user_ids.empty() ? 0U : 1U,
      claims.size(),
      static_cast<std::size_t>(std::ranges::count_if(claims, &ClaimCondition::is_exact)),
      fixed_length(claims),
      prefix ? *prefix + 1 : 0,
      match.listeners.empty() ? 0U : 1U};
  std::uint64_t rank = 0;
  for (const std::size_t merit : merits) rank = rank << 8 | (255 - merit);
  return rank;
}

bool overlap(const auto& one, const auto& other) {
  return (one.empty() && other.empty()) || std::ranges::find_first_of(one, other) != one.end();
}

bool claims_overlap(const ClaimCondition& one, const ClaimCondition& other) {
  return one.path == other.path && overlap(one.values, other.values);
}

bool are_rivals(const Match& one, const Match& other) {
  const MatchSettings& a = one.settings;
  const MatchSettings& b = other.settings;
  const bool same_token = a.token && b.token
                              ? a.token->issuer == b.token->issuer && a.token->audience == b.token->audience &&
                                    std::ranges::equal(a.token->claims, b.token->claims, claims_overlap)
                              : a.token == b.token;
  const bool share_a_source = a.sources.empty() || std::ranges::any_of(a.sources, [&](const IpRange& range) {
                                return other.sources.contains(range);
                              });
  return same_token && share_a_source && a.password_hash == b.password_hash &&
         (!a.password_hash || one.user() == other.user()) && overlap(a.listeners, b.listeners) &&
         overlap(a.client_names, b.client_names) && overlap(a.user_ids, b.user_ids);
}

void count_down(auto& counts, const auto& key) {
  if (const auto found = counts.find(key); found != counts.end() && --found->second == 0) counts.erase(found);
}

}  // namespace

Match::Match(std::string workload, MatchSettings conditions, std::optional<std::uint32_t> place)
    : name(std::move(workload)), settings(std::move(conditions)), sources(settings.sources), position(place) {}

bool Match::is_met_apart_from_login(const Identity& client) const {
  const auto allows = [](const auto& list, const auto& value) {
    return list.empty() || std::ranges::count(list, value) > 0;
  };
  if (!allows(settings.listeners, client.listener) || !allows(settings.user_ids, client.user_id)) return false;
  if (!settings.sources.empty() && !(client.source && sources.contains(*client.source))) return false;
  return settings.client_names.empty() || overlap(settings.client_names, client.certificate_names);
}

bool WorkloadMatcher::Filed::precedes(const Filed* other) const {
  if (other == nullptr || rank != other->rank) return other == nullptr || rank < other->rank;
  return match->name < other->match->name;
}

// Each combination of its conditions. A list is left out if there would be far more of those than entries.
std::vector<WorkloadMatcher::Place> WorkloadMatcher::places_of(const Match& match) {
  constexpr std::size_t max_combinations = 64;
  std::vector<Place> places(1);
  const auto combine = [&](const auto& list, const auto& add) {
    if (list.empty() || (places.size() > 1 && list.size() > 1 && places.size() * list.size() > max_combinations))
      return;
    for (const Place& place : std::exchange(places, {})) {
      for (const auto& item : list) add(places.emplace_back(place), item);
    }
  };
  const auto add_name = [](Place& place, const auto& name) {
    place = {{false, true, place.shape.prefix}, mixed(place.key, name)};
  };
  const MatchSettings& settings = match.settings;
  combine(settings.sources,
          [](Place& place, const IpRange& range) { place = {{.prefix = range.prefix()}, mixed(0, range)}; });
  settings.user_ids.empty() ? combine(settings.client_names, add_name) : combine(settings.user_ids, add_name);
  combine(settings.listeners, [](Place& place, std::string_view listener) {
    place.shape.has_listener = true;
    place.key = mixed(place.key, listener);
  });
  return places;
}

WorkloadMatcher::Filed WorkloadMatcher::filing(const Match& match, const Place& place) {
  const std::uint64_t rank = match.position ? (std::uint64_t{1} << 56) + *match.position
                                            : specificity_rank(match.settings, place.shape.prefix);
  return {rank, &match};
}

bool WorkloadMatcher::file(const Match& match, const Place& place, Key login) {
  return filed_[mixed(place.key, login)].insert(filing(match, place)).second;
}

bool WorkloadMatcher::unfile(const Match& match, const Place& place, Key login) {
  const auto found = filed_.find(mixed(place.key, login));
  if (found == filed_.end() || found->second.erase(filing(match, place)) == 0) return false;
  if (found->second.empty()) filed_.erase(found);
  return true;
}

// The last says most.
std::vector<WorkloadMatcher::Key> WorkloadMatcher::login_keys(const Match& match) {
  const MatchSettings& settings = match.settings;
  std::vector<Key> keys{login_key(match.needs_login() ? Needs::some_login : Needs::nothing)};
  if (settings.password_hash) {
    keys.push_back(login_key(Needs::user, match.user()));
    keys.push_back(login_key(Needs::password, match.user(), *settings.password_hash));
  }
  if (settings.token) keys.push_back(login_key(Needs::some_token));
  if (settings.token && settings.token->claims.empty())
    keys.push_back(login_key(Needs::issuer, settings.token->issuer, settings.token->audience));
  return keys;
}

WorkloadMatcher::Key WorkloadMatcher::claim_key(const Match& match, const ClaimCondition& claim,
                                                std::string_view wanted) {
  return login_key(Needs::issuer, match.settings.token->issuer, match.settings.token->audience, claim.path.back(),
                   wanted);
}

const WorkloadMatcher::Filed* WorkloadMatcher::first_under(Key key, const auto& accepts) const {
  const auto found = filed_.find(key);
  if (found == filed_.end()) return nullptr;
  const auto first = std::ranges::find_if(found->second, accepts);
  return first != found->second.end() ? &*first : nullptr;
}

// The one under which fewest are filed so far. Null if it asks for none.
const ClaimCondition* WorkloadMatcher::most_telling_claim(const Match& match, const Place& place) const {
  constexpr std::size_t crowd = 8;
  const auto claims = claims_of(match.settings);
  const auto company = [&](const ClaimCondition& claim) {
    std::size_t count = 0;
    for (const std::string& wanted : claim.values)
      std::ignore = first_under(mixed(place.key, claim_key(match, claim, wanted)),
                                [&](const Filed&) { return ++count >= crowd; });
    return count;
  };
  return claims.empty() ? nullptr : &*std::ranges::min_element(claims, {}, company);
}

void WorkloadMatcher::add(const Match& match) {
  for (const Place& place : places_of(match)) {
    ++shapes_[place.shape];
    for (const Key key : login_keys(match)) file(match, place, key);
    const ClaimCondition* claim = most_telling_claim(match, place);
    for (const std::string& wanted : claim != nullptr ? std::span(claim->values) : std::span<const std::string>()) {
      if (file(match, place, claim_key(match, *claim, wanted))) ++claims_[claim->path][prefix_length(wanted)];
    }
  }
  if (match.needs_login()) ++logins_;
}

void WorkloadMatcher::remove(const Match& match) {
  for (const Place& place : places_of(match)) {
    count_down(shapes_, place.shape);
    for (const Key key : login_keys(match)) unfile(match, place, key);
    for (const ClaimCondition& claim : claims_of(match.settings)) {
      PrefixLengths& lengths = claims_[claim.path];
      for (const std::string& wanted : claim.values) {
        if (unfile(match, place, claim_key(match, claim, wanted))) count_down(lengths, prefix_length(wanted));
      }
      if (lengths.empty()) claims_.erase(claim.path);
    }
  }
  if (match.needs_login()) --logins_;
}

const WorkloadMatcher::Filed* WorkloadMatcher::first_for(const Identity& client, Key login, const auto& accepts) const {
  const Filed* first = nullptr;
  const auto is_met = [&](const Filed& filed) {
    return filed.match->is_met_apart_from_login(client) && accepts(*filed.match);
  };
  for (const auto& [shape, uses] : shapes_) {
    const auto look_under = [&, has_listener = shape.has_listener](Key key) {
      const Filed* found = first_under(mixed(has_listener ? mixed(key, client.listener) : key, login), is_met);
      if (found != nullptr && found->precedes(first)) first = found;
    };
    if (shape.prefix && (!client.source || *shape.prefix > 8 * client.source->bytes().size())) continue;
    const Key key = shape.prefix ? mixed(0, IpRange::around(*client.source, *shape.prefix)) : 0;
    if (!shape.has_name) look_under(key);
    if (shape.has_name && client.user_id) look_under(mixed(key, *client.user_id));
    for (const std::string& name : client.certificate_names.first(shape.has_name ? client.certificate_names.size() : 0))
      look_under(mixed(key, name));
  }
  return first;
}

// Each way in which a workload on file could ask for that claim of the token's.
std::set<std::string> WorkloadMatcher::spellings(std::span<const std::string> values, const PrefixLengths& lengths) {
  std::set<std::string> wanted;
  for (const std::string& value : values) {
    for (const auto& [length, uses] : lengths) {
      if (length > value.size()) break;
      wanted.insert(length ? value.substr(0, *length) + '*' : value);
    }
  }
  return wanted;
}

const WorkloadMatcher::Filed* WorkloadMatcher::first_for_token(const Identity& client, const Verifier& verifies) const {
  const Token& token = *client.token;
  const Filed* first = nullptr;
  // The signature comes first: its verdict is remembered, so a forged token costs little more for each workload.
  const auto is_met = [&](const Match& match) {
    return match.settings.token && verifies(match) && token.meets(*match.settings.token);
  };
  const auto look_under = [&](const auto&... claim) {
    for (const std::string& audience : token.audiences) {
      const Filed* found = first_for(client, login_key(Needs::issuer, token.issuer, audience, claim...), is_met);
      if (found != nullptr && found->precedes(first)) first = found;
    }
  };
  look_under();
  for (const auto& [path, lengths] : claims_) {
    for (const std::string& wanted : spellings(token.values_at(path), lengths)) look_under(path.back(), wanted);
  }
  return first;
}

const Match* WorkloadMatcher::rival_of(const Match& match) const {
  std::vector<Key> keys;
  for (const ClaimCondition& claim : claims_of(match.settings)) {
    for (const std::string& wanted : claim.values) keys.push_back(claim_key(match, claim, wanted));
  }
  if (keys.empty()) keys.push_back(login_keys(match).back());
  for (const Place& place : places_of(match)) {
    for (const Key key : keys) {
      const Filed own = filing(match, place);
      const auto is_rival = [&](const Filed& other) {
        return other.rank == own.rank && other.match->name != match.name && are_rivals(match, *other.match);
      };
      if (const Filed* found = first_under(mixed(place.key, key), is_rival)) return found->match;
    }
  }
  return nullptr;
}

OrRefusal<const Match*> WorkloadMatcher::find(const Identity& client, const Verifier& verifies) const {
  const Filed* open =
      first_for(client, login_key(Needs::nothing), [](const Match& match) { return !match.needs_login(); });
  const auto counts = [&](const Filed* filed) { return filed != nullptr && filed->precedes(open); };
  if (const Login* login = logins_ > 0 ? client.login : nullptr) {
    const auto has_user = [&](const Match& match) {
      return match.settings.password_hash && match.user() == login->user;
    };
    // The time that this takes can tell only of a hash, which is no help in finding the password.
    const auto has_password = [&](const Match& match) {
      return has_user(match) && match.settings.password_hash == login->password_hash;
    };
    const Filed* proven =
        first_for(client, login_key(Needs::password, login->user, login->password_hash), has_password);
    if (proven == nullptr && client.token != nullptr) proven = first_for_token(client, verifies);
    if (counts(proven)) return proven->match;
    const auto takes_tokens = [](const Match& match) { return match.settings.token != nullptr; };
    if (!login->token.empty() && counts(first_for(client, login_key(Needs::some_token), takes_tokens))) {
      return refuse(Cause::login_required, "no workload takes this token: check its key, issuer, audience and claims");
    }
    if (counts(first_for(client, login_key(Needs::user, login->user), has_user))) open = nullptr;
  }
  if (open != nullptr) return open->match;
  if (!heeds_login(client)) return refuse(Cause::no_workload, "no workload matches this client");
  return refuse(Cause::login_required, client.login != nullptr ? "wrong user or password" : "a login is required");
}

bool WorkloadMatcher::heeds_login(const Identity& client) const {
  const Filed* closed =
      logins_ > 0 ? first_for(client, login_key(Needs::some_login), std::mem_fn(&Match::needs_login)) : nullptr;
  return closed != nullptr &&
         closed->precedes(first_for(client, login_key(Needs::nothing), std::not_fn(&Match::needs_login)));
}

}  // namespace srt
