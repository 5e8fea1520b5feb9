#include "policy/request_rules.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/rule_path.hpp"
#include "policy/target_index.hpp"

namespace srt {
namespace {

enum class Effect : std::uint8_t { allow, ask, deny };
enum class Methods : std::uint8_t { reads, writes, all };

// A `when`, which only a program that embeds us can judge. Null if there is none.
using Condition = std::shared_ptr<const json::Value>;

Condition condition_of(const std::optional<json::Value>& when) {
  return when ? std::make_shared<json::Value>(*when) : nullptr;
}

// An item of an entry's `unless`.
struct Exception {
  PathPattern path;
  Condition when;
};

struct NoSummary {
  void note(const Exception& /*exception*/) {}
};

using Exceptions = TargetIndex<Exception, NoSummary>;

std::shared_ptr<const Exceptions> exceptions_in(const std::vector<GrantEntry>& entries) {
  std::vector<std::pair<HostPattern, Exception>> items;
  for (const GrantEntry& entry : entries) {
    const auto add = [&](const RuleTarget& target) {
      items.emplace_back(target.host, Exception{PathPattern(target.path, Reading::narrow), condition_of(entry.when)});
    };
    if (entry.targets.empty()) add({.host = {.kind = HostPattern::Kind::everything}});
    std::ranges::for_each(entry.targets, add);
  }
  return items.empty() ? nullptr : std::make_shared<const Exceptions>(std::move(items));
}

// One target of one entry.
struct Rule {
  Effect effect;
  Methods methods;
  PathPattern path;
  Condition when;
  std::string text;  // As written.
  std::optional<std::string> reason;
  std::optional<RuleEntry::YesLasts> yes_lasts;
  std::shared_ptr<const Exceptions> unless;  // Null if there are none.
};

// The earliest rule of each effect among those noted.
struct Firsts {
  const Rule* allow = nullptr;
  const Rule* ask = nullptr;
  const Rule* deny = nullptr;

  void note(const Rule& rule) {
    const Rule*& first = rule.effect == Effect::allow ? allow : rule.effect == Effect::ask ? ask : deny;
    if (first == nullptr || &rule < first) first = &rule;
  }

  void note(const Firsts& others) {
    for (const Rule* rule : {others.allow, others.ask, others.deny}) {
      if (rule != nullptr) note(*rule);
    }
  }
};

// Of the rules for one pattern of hosts.
struct Summary {
  Firsts any;
  Firsts whole_host;
  Firsts partial;
  std::vector<const Rule*> whole_unless_excepted;  // That depends on the destination.

  void note(const Rule& rule) {
    any.note(rule);
    const bool is_whole = rule.methods == Methods::all && rule.path.is_everything() && !rule.when;
    is_whole&& rule.unless ? whole_unless_excepted.push_back(&rule) : (is_whole ? whole_host : partial).note(rule);
  }
};

using RuleIndex = TargetIndex<Rule, Summary>;

// What the lists say about one destination.
struct HostRules {
  RuleIndex::Groups groups;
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

std::unexpected<Refusal> refuse_for_now(Cause cause, std::string reason, Question question) {
  std::string rule = question.rule;
  return std::unexpected(Refusal{.cause = cause,
                                 .reason = std::move(reason),
                                 .rule = std::move(rule),
                                 .question = std::make_shared<Question>(std::move(question))});
}

using About = Question::About;

OrRefusal<> ask(Cause cause, About about, const Rule& rule, const Answers& answers) {
  if (answers.find(Question::Kind::rule, &rule) == true) return {};
  const char* usual =
      cause == Cause::request_not_listed ? "request is not on the allow list" : "a network rule asks about this";
  Question question{Question::Kind::rule, rule.text, rule.reason.value_or(""), {}, {}, &rule, about};
  if (rule.yes_lasts) question.yes_lasts = rule.yes_lasts == RuleEntry::YesLasts::session ? "session" : "request";
  return refuse_for_now(cause, rule.reason.value_or(usual), std::move(question));
}

OrRefusal<bool> holds(const Condition& when, const Rule& rule, const Answers& answers) {
  if (!when) return true;
  if (const auto answer = answers.find(Question::Kind::condition, when.get())) return *answer;
  return refuse_for_now(Cause::request_rule, "a network rule's condition failed",
                        {.kind = Question::Kind::condition, .rule = rule.text, .when = *when, .subject = when.get()});
}

// Of a rule that covers the path.
OrRefusal<bool> applies(const Rule& rule, const Destination& destination, const RequestPath& path,
                        const Answers& answers) {
  if (auto met = holds(rule.when, rule, answers); !met || !*met || !rule.unless) return met;
  bool excepted = false;
  for (const Exception* exception : rule.unless->covering(rule.unless->groups_on(destination), path)) {
    auto met = holds(exception->when, rule, answers);
    if (!met) return met;
    excepted = excepted || *met;
  }
  return !excepted;
}

OrRefusal<> judge_by(const Firsts& applying, const HostRules& host, const Answers& answers) {
  if (applying.deny != nullptr) return deny(Cause::request_rule, *applying.deny);
  if (applying.ask != nullptr) return ask(Cause::request_rule, About::request, *applying.ask, answers);
  if (host.any.allow == nullptr || applying.allow != nullptr) return {};
  return ask(Cause::request_not_listed, About::unlisted, *host.any.allow, answers);
}

class RuleList {
 public:
  void add(const std::vector<GrantEntry>& list, Methods methods) {
    for (const GrantEntry& entry : list) add({.targets = entry.targets, .when = entry.when}, Effect::allow, methods);
  }

  void add(const std::vector<RuleEntry>& list, Effect effect, Methods methods) {
    for (const RuleEntry& entry : list) add(entry, effect, methods);
  }

  std::vector<std::pair<HostPattern, Rule>> rules;

 private:
  void add(const RuleEntry& entry, Effect effect, Methods methods) {
    const auto unless = exceptions_in(entry.unless);
    const Condition when = condition_of(entry.when);
    const auto reading = effect == Effect::allow ? Reading::narrow : Reading::broad;
    for (const RuleTarget& target : entry.targets) {
      rules.emplace_back(target.host, Rule{effect, methods, PathPattern(target.path, reading), when,
                                           target.host.text + target.path, entry.reason, entry.yes_lasts, unless});
    }
  }
};

}  // namespace

bool is_read(const RequestView& request) {
  const bool safe = (request.method == "GET" || request.method == "HEAD") && !request.sends_more;
  return safe && std::ranges::none_of(request.fields, makes_a_write);
}

struct RequestRules::Index : RuleIndex {
  using RuleIndex::RuleIndex;

  [[nodiscard]] HostRules on(const Destination& destination) const {
    HostRules found{groups_on(destination)};
    for (const Group* group : found.groups) {
      found.any.note(group->summary.any);
      found.whole_host.note(group->summary.whole_host);
      found.partial.note(group->summary.partial);
      for (const Rule* rule : group->summary.whole_unless_excepted) {
        (rule->unless->groups_on(destination).empty() ? found.whole_host : found.partial).note(*rule);
      }
    }
    return found;
  }
};

RequestRules::RequestRules(const RequestRuleSettings& settings) {
  RuleList list;
  list.add(settings.allow_read, Methods::reads);
  list.add(settings.allow_write, Methods::all);
  list.add(settings.ask_read, Effect::ask, Methods::all);
  list.add(settings.ask_write, Effect::ask, Methods::writes);
  list.add(settings.deny_read, Effect::deny, Methods::all);
  list.add(settings.deny_write, Effect::deny, Methods::writes);
  if (!list.rules.empty()) index_ = std::make_unique<Index>(std::move(list.rules));
}

RequestRules::~RequestRules() = default;

bool RequestRules::empty() const { return index_ == nullptr; }

OrRefusal<std::optional<std::string_view>> RequestRules::judge_connection(const Destination& destination, bool readable,
                                                                          Sight sight, const Answers& answers) const {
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
  const Rule* asker = host.whole_host.ask;
  if (asker == nullptr && blind) asker = reader;
  if (asker != nullptr) {
    const About about = asker == host.whole_host.ask ? About::address : About::tunnel;
    if (auto approved = ask(cause, about, *asker, answers); !approved) return failure_of(approved);
  }
  if (host.any.allow == nullptr) return std::nullopt;
  return std::string_view(host.any.allow->text);
}

bool RequestRules::restricts_only(const Destination& one, const Destination& other) const {
  if (empty()) return false;
  const auto of_other = index_->groups_on(other);
  return std::ranges::any_of(index_->groups_on(one), [&](const Index::Group* group) {
    const Firsts& any = group->summary.any;
    return (any.deny != nullptr || any.ask != nullptr) && std::ranges::count(of_other, group) == 0;
  });
}

OrRefusal<> RequestRules::judge_request(const Destination& destination, const RequestView& request,
                                        const Answers& answers) const {
  if (empty()) return {};
  constexpr Cause cause = Cause::request_rule;
  const HostRules host = index_->on(destination);
  if (host.whole_host.deny != nullptr) return deny(cause, *host.whole_host.deny);
  if (host.whole_host.ask != nullptr) {
    if (auto approved = ask(cause, About::address, *host.whole_host.ask, answers); !approved) return approved;
  }

  const Rule* reader = host.needs_reading();
  if (reader == nullptr) return {};
  const auto path = RequestPath::of(request.target);
  if (!path) {
    return refuse(cause, "servers may read this path in different ways, so no rule can judge it", reader->text);
  }
  const Methods request_class = class_of(request);
  Firsts applying;
  for (const Rule* rule : index_->covering(host.groups, *path)) {
    if (rule->methods != Methods::all && rule->methods != request_class) continue;
    auto verdict = applies(*rule, destination, *path, answers);
    if (!verdict) return failure_of(verdict);
    if (*verdict) applying.note(*rule);
  }
  return judge_by(applying, host, answers);
}

}  // namespace srt
