#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "policy/decision.hpp"
#include "policy/settings/appliance.hpp"
#include "policy/token.hpp"

namespace srt {

struct Login {
  std::string user;
  std::string password_hash;  // Written as in the settings.
  std::string token;          // The password itself, if it is shaped like one.

  bool operator==(const Login&) const = default;
};

// What is known of a client.
struct Identity {
  std::string_view listener;  // Empty for one that the settings do not name.
  std::optional<IpAddress> source;
  std::span<const std::string> certificate_names;
  std::optional<std::uint32_t> user_id;  // Of a launcher.
  const Login* login = nullptr;
  const Token* token = nullptr;  // Of that login, not yet verified.
};

// A workload's conditions, and its place in the order.
struct Match {
  // Those with no `position` come first, the more specific before the less.
  Match(std::string workload, MatchSettings conditions, std::optional<std::uint32_t> place);

  [[nodiscard]] bool needs_login() const { return settings.password_hash || settings.token; }
  [[nodiscard]] const std::string& user() const { return settings.user ? *settings.user : name; }
  [[nodiscard]] bool is_met_apart_from_login(const Identity& client) const;

  std::string name;
  MatchSettings settings;
  IpSet sources;
  std::optional<std::uint32_t> position;
};

// Finds the first workload whose conditions a client meets. Each is filed under what its clients must have, so finding
// one costs the same with many as with few.
class WorkloadMatcher {
 public:
  using Verifier = std::function<bool(const Match&)>;  // Whether that workload's keys vouch for the client's token.

  // It must stay as it is, and where it is, until it is removed.
  void add(const Match& match);
  void remove(const Match& match);
  // One with no position and another name that takes some of the same clients, and is no more or less specific.
  [[nodiscard]] const Match* rival_of(const Match& match) const;

  // A wrong password for a workload's user is refused, and not tried on one that needs no login. So is a bad token.
  [[nodiscard]] OrRefusal<const Match*> find(const Identity& client, const Verifier& verifies = nullptr) const;
  // Whether a login could make a difference to find().
  [[nodiscard]] bool heeds_login(const Identity& client) const;

 private:
  using Key = std::size_t;  // A hash, so whatever is found under it is checked.
  // How much of a claim comes before a wildcard, if there is one, and how often that is in use.
  using PrefixLengths = std::map<std::optional<std::size_t>, std::size_t>;

  // Which conditions, the login aside, a key is made from.
  struct Shape {
    bool has_listener = false;
    bool has_name = false;  // That of a certificate, or a user's number.
    std::optional<std::size_t> prefix;

    auto operator<=>(const Shape&) const = default;
  };
  struct Place {
    Shape shape;
    Key key = 0;
  };
  struct Filed {
    std::uint64_t rank;
    const Match* match;

    [[nodiscard]] bool precedes(const Filed* other) const;  // In the order of workloads. All precede null.
    bool operator<(const Filed& other) const { return precedes(&other); }
  };

  [[nodiscard]] static std::vector<Place> places_of(const Match& match);
  [[nodiscard]] static std::vector<Key> login_keys(const Match& match);
  [[nodiscard]] static Key claim_key(const Match& match, const ClaimCondition& claim, std::string_view wanted);
  [[nodiscard]] static Filed filing(const Match& match, const Place& place);
  // Both say whether that changed anything.
  bool file(const Match& match, const Place& place, Key login);
  bool unfile(const Match& match, const Place& place, Key login);
  [[nodiscard]] static std::set<std::string> spellings(std::span<const std::string> values,
                                                       const PrefixLengths& lengths);
  [[nodiscard]] const ClaimCondition* most_telling_claim(const Match& match, const Place& place) const;
  [[nodiscard]] const Filed* first_under(Key key, const auto& accepts) const;
  [[nodiscard]] const Filed* first_for(const Identity& client, Key login, const auto& accepts) const;
  [[nodiscard]] const Filed* first_for_token(const Identity& client, const Verifier& verifies) const;

  std::unordered_map<Key, std::set<Filed>> filed_;
  std::map<Shape, std::size_t> shapes_;                       // With how often each is in use.
  std::map<std::vector<std::string>, PrefixLengths> claims_;  // By path.
  std::size_t logins_ = 0;
};

}  // namespace srt
