#include "policy/request_rules.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/host_index.hpp"
#include "policy/rule_path.hpp"

namespace srt {
namespace {

enum class Effect : std::uint8_t { allow, ask, deny };
enum class Methods : std::uint8_t { reads, writes, all };

// The `unless` items of one entry.
class Exceptions {
 public:
  struct Item {
    PathPattern path;
    bool conditional;
  };

  explicit Exceptions(const std::vector<GrantEntry>& entries) {
    for (const GrantEntry& entry : entries) {
      if (entry.targets.empty()) add({.host = {.kind = HostPattern::Kind::everything}}, entry);
      for (const RuleTarget& target : entry.targets) add(target, entry);
    }
  }

  [[nodiscard]] std::vector<const Item*> on(const Destination& destination) const {
    std::vector<const Item*> found;
    for (const std::size_t id : hosts_.find(destination)) found.push_back(&items_[id]);
    return found;
  }

 private:
  void add(const RuleTarget& target, const GrantEntry& entry) {
    hosts_.add(target.host, items_.size());
    items_.push_back({PathPattern(target.path, Reading::narrow), entry.when.has_value()});
  }

  HostIndex hosts_;
  std::vector<Item> items_;
};

// One target of one entry.
struct Rule {
  Effect effect;
  Methods methods;
  PathPattern path;
  bool conditional;  // It has a `when`.
  std::string text;  // As written.
  std::optional<std::string> reason;
  std::shared_ptr<const Exceptions> unless;  // Null if there are none.
};

// A rule whose host matches, with those of its exceptions whose host does.
struct HostRule {
  const Rule* rule;
  std::vector<const Exceptions::Item*> unless;

  [[nodiscard]] bool is_whole_host() const {
    return rule->methods == Methods::all && rule->path.is_everything() && !rule->conditional && unless.empty();
  }
};

// The earliest rule of each effect among those noted.
struct Firsts {
  const Rule* allow = nullptr;
  const Rule* ask = nullptr;
  const Rule* deny = nullptr;

  void note(const Rule& rule) {
    const Rule*& first = rule.effect == Effect::allow ? allow : rule.effect == Effect::ask ? ask : deny;
    if (first == nullptr) first = &rule;
  }
};

// What the lists say about one destination.
struct HostRules {
  std::vector<HostRule> rules;
  Firsts any;
  Firsts whole_host;
  Firsts partial;

  // A rule that cannot be applied without reading the host's requests, if there is one.
  [[nodiscard]] const Rule* needs_reading() const {
    if (partial.deny != nullptr) return partial.deny;
    if (partial.ask != nullptr) return partial.ask;
    return whole_host.allow == nullptr ? partial.allow : nullptr;
  }
};

// In `model`, a `-` stands for any one character.
bool is_spelt_like(std::string_view name, std::string_view model) {
  return std::ranges::equal(name, model, [](char c, char wanted) { return wanted == '-' || to_lower(c) == wanted; });
}

bool makes_a_write(const Field& field) {
  if (equal_ignoring_case(field.name, "content-length")) return parse_unsigned(trimmed(field.value)) != 0U;
  if (equal_ignoring_case(field.name, "transfer-encoding")) return true;
  using namespace std::string_view_literals;
  const auto overrides = {"x-method"sv, "x-method-override"sv, "x-http-method"sv, "x-http-method-override"sv};
  return std::ranges::any_of(overrides, [&](std::string_view model) { return is_spelt_like(field.name, model); });
}

Methods class_of(const RequestView& request) { return is_read(request) ? Methods::reads : Methods::writes; }

std::unexpected<Refusal> deny(Cause cause, const Rule& rule) {
  return refuse(cause, rule.reason.value_or("a network rule denies this"), rule.text);
}

// Nobody can answer a question or judge a condition, so each of these three refuses.
std::unexpected<Refusal> ask(Cause cause, const Rule& rule) {
  return refuse(cause, rule.reason.value_or("a network rule asks about this"), rule.text);
}

std::unexpected<Refusal> ask_about_unlisted(const Rule& first_allow) {
  return refuse(Cause::request_not_listed, "request is not on the allow list", first_allow.text);
}

std::unexpected<Refusal> judge_condition(const Rule& rule) {
  return refuse(Cause::request_rule, "a network rule's condition failed", rule.text);
}

OrRefusal<bool> applies(const HostRule& candidate, Methods request_class, const RequestPath& path) {
  const Rule& rule = *candidate.rule;
  if ((rule.methods != Methods::all && rule.methods != request_class) || !rule.path.covers(path)) return false;
  if (rule.conditional) return judge_condition(rule);
  bool excepted = false;
  for (const Exceptions::Item* item : candidate.unless) {
    if (!item->path.covers(path)) continue;
    if (item->conditional) return judge_condition(rule);
    excepted = true;
  }
  return !excepted;
}

OrRefusal<> judge_path(const HostRules& host, Methods request_class, const RequestPath& path) {
  Firsts applying;
  for (const HostRule& candidate : host.rules) {
    auto verdict = applies(candidate, request_class, path);
    if (!verdict) return failure_of(verdict);
    if (*verdict) applying.note(*candidate.rule);
  }
  if (applying.deny != nullptr) return deny(Cause::request_rule, *applying.deny);
  if (applying.ask != nullptr) return ask(Cause::request_rule, *applying.ask);
  if (host.any.allow != nullptr && applying.allow == nullptr) return ask_about_unlisted(*host.any.allow);
  return {};
}

}  // namespace

bool is_read(const RequestView& request) {
  const bool safe = (request.method == "GET" || request.method == "HEAD") && !request.sends_more;
  return safe && std::ranges::none_of(request.fields, makes_a_write);
}

struct RequestRules::Index {
  std::vector<Rule> rules;
  HostIndex hosts;

  void add(const std::vector<GrantEntry>& list, Methods methods) {
    for (const GrantEntry& entry : list) add({.targets = entry.targets, .when = entry.when}, Effect::allow, methods);
  }

  void add(const std::vector<RuleEntry>& list, Effect effect, Methods methods) {
    for (const RuleEntry& entry : list) add(entry, effect, methods);
  }

  void add(const RuleEntry& entry, Effect effect, Methods methods) {
    const auto unless = entry.unless.empty() ? nullptr : std::make_shared<const Exceptions>(entry.unless);
    const auto reading = effect == Effect::allow ? Reading::narrow : Reading::broad;
    for (const RuleTarget& target : entry.targets) {
      hosts.add(target.host, rules.size());
      rules.push_back({effect, methods, PathPattern(target.path, reading), entry.when.has_value(),
                       target.host.text + target.path, entry.reason, unless});
    }
  }

  [[nodiscard]] HostRules on(const Destination& destination) const {
    HostRules found;
    for (const std::size_t id : hosts.find(destination)) {
      const Rule& rule = rules[id];
      HostRule& added = found.rules.emplace_back(&rule);
      if (rule.unless) added.unless = rule.unless->on(destination);
      found.any.note(rule);
      (added.is_whole_host() ? found.whole_host : found.partial).note(rule);
    }
    return found;
  }
};

RequestRules::RequestRules(const RequestRuleSettings& settings) {
  auto index = std::make_unique<Index>();
  index->add(settings.allow_read, Methods::reads);
  index->add(settings.allow_write, Methods::all);
  index->add(settings.ask_read, Effect::ask, Methods::all);
  index->add(settings.ask_write, Effect::ask, Methods::writes);
  index->add(settings.deny_read, Effect::deny, Methods::all);
  index->add(settings.deny_write, Effect::deny, Methods::writes);
  if (!index->rules.empty()) index_ = std::move(index);
}

RequestRules::~RequestRules() = default;

bool RequestRules::empty() const { return index_ == nullptr; }

OrRefusal<std::optional<std::string_view>> RequestRules::judge_connection(const Destination& destination, bool readable,
                                                                          Sight sight) const {
  if (empty()) return std::nullopt;
  const HostRules host = index_->on(destination);
  const Cause cause = host.any.deny != nullptr || host.any.ask != nullptr ? Cause::connection_rule : Cause::not_listed;
  const Rule* reader = host.needs_reading();
  const bool blind = reader != nullptr && sight == Sight::nothing;

  if (reader != nullptr && !readable) {
    return refuse(cause, "a network rule for this host needs TLS termination, which is off for it", reader->text);
  }
  if (host.whole_host.deny != nullptr) return deny(cause, *host.whole_host.deny);
  if (blind && host.any.deny != nullptr) {
    return refuse(cause, "a network rule must read this host's requests, and this connection hides them",
                  host.any.deny->text);
  }
  if (host.whole_host.ask != nullptr) return ask(cause, *host.whole_host.ask);
  if (blind) return ask(cause, *reader);
  if (host.any.allow == nullptr) return std::nullopt;
  return std::string_view(host.any.allow->text);
}

OrRefusal<> RequestRules::judge_request(const Destination& destination, const RequestView& request) const {
  if (empty()) return {};
  constexpr Cause cause = Cause::request_rule;
  const HostRules host = index_->on(destination);
  if (host.whole_host.deny != nullptr) return deny(cause, *host.whole_host.deny);
  if (host.whole_host.ask != nullptr) return ask(cause, *host.whole_host.ask);

  const Rule* reader = host.needs_reading();
  if (reader == nullptr) return {};
  const auto path = RequestPath::of(request.target);
  if (!path)
    return refuse(cause, "servers may read this path in different ways, so no rule can judge it", reader->text);
  return judge_path(host, class_of(request), *path);
}

}  // namespace srt
