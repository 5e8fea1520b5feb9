#include "proxy/tenancy/configuration.hpp"

#include <algorithm>
#include <bit>

#include "policy/settings/load.hpp"
#include "policy/settings/report.hpp"
#include "policy/workloads.hpp"

namespace srt {
namespace {

constexpr Duration long_drain = 30s;
constexpr std::size_t entries_at_a_time = 256;

json::Value* member_of(json::Value* object, std::string_view key) {
  return object != nullptr ? const_cast<json::Value*>(object->find(key)) : nullptr;
}

std::size_t erase_member(json::Value& object, std::string_view key) {
  return std::erase_if(*object.get<json::Object>(), [&](const json::Member& member) { return member.key == key; });
}

// Of a valid workload. False if it has none.
bool remove_secrets(json::Value& document) {
  std::size_t removed = 0;
  if (json::Value* inject = member_of(member_of(&document, "credentials"), "inject")) {
    for (json::Value& entry : *inject->get<json::Array>()) removed += erase_member(entry, "value");
  }
  if (json::Value* parent = member_of(member_of(&document, "network"), "parentProxy")) {
    for (json::Member& member : *parent->get<json::Object>()) {
      auto* url = member.value.get<std::string>();
      if (url == nullptr || !url->contains('@')) continue;
      *url = url->substr(0, url->find(':')) + "://" + url->substr(url->rfind('@') + 1);
      ++removed;
    }
  }
  return removed > 0;
}

void describe_group(const Workload& workload) {
  workload.group().connection_limit = workload.limits().connections;
  workload.group().ca_expiry = workload.authority() != nullptr ? workload.authority()->expiry() : 0;
}

}  // namespace

std::unexpected<Error> fail_for_added(std::string_view name, std::string_view why) {
  return fail(
      "the admin API's workload {0} would not be valid: {1}\n"
      "mend that, put the workload again or remove it (srt-ctl delete {0}), and then try again",
      name, why);
}

Result<std::shared_ptr<const Configuration>> Configuration::build(Settings settings, Surroundings surroundings,
                                                                  const Configuration* previous, Warnings& warnings) {
  auto configuration = std::make_shared<Configuration>();
  configuration->usage_ = previous != nullptr ? previous->usage_ : std::make_shared<Usage>();
  if (surroundings.drains_long || settings.has_workloads) surroundings.defaults.drain = long_drain;
  const Limits& limits = configuration->limits_ = surroundings.defaults.with(settings.limits);
  if (std::cmp_greater(settings.limits.connections.value_or(0), limits.connections)) {
    warnings.push_back(fmt::format("limits.connections: the limit on open files allows only {}", limits.connections));
  }
  if (auto added = configuration->add_listeners(settings.listeners); !added) return failure_of(added);

  surroundings.has_admin_api =
      surroundings.has_admin_api ||
      std::ranges::any_of(settings.listeners, [](const auto& each) { return each.administrators.has_value(); });
  std::vector<WorkloadSettings> workloads = std::exchange(settings.workloads, {});
  const bool has_one =
      !surroundings.has_admin_api && workloads.size() <= 1 && (workloads.empty() || !workloads.front().match.token);
  auto compiler = Compiler::create(std::move(settings), std::move(surroundings), limits, has_one,
                                   previous != nullptr ? previous->compiler_.get() : nullptr, warnings);
  if (!compiler) return failure_of(compiler);
  configuration->compiler_ = std::move(*compiler);

  Result<> added = configuration->add_workloads(std::move(workloads), previous, warnings);
  if (added && previous != nullptr) added = configuration->add_again(previous->directory_);
  if (!added) return failure_of(added);
  configuration->show_all_in_metrics();
  return configuration;
}

Result<> Configuration::add_listeners(const std::vector<ListenerSettings>& listeners) {
  for (const ListenerSettings& settings : listeners) {
    ListenerRules& rules = listeners_.emplace_back(settings.name);
    if (settings.proxy_protocol_from) rules.proxy_protocol_from.emplace(*settings.proxy_protocol_from);
    if (settings.administrators) rules.administrators = *settings.administrators;
    rules.takes_logins = !settings.is_gateway && !settings.is_for_dns;
    if (!settings.tls) continue;
    auto tls = tls::ListenerTls::load(*settings.tls);
    if (!tls) return fail("listeners.{}.tls.{}", listeners_.size() - 1, tls.error().message);
    rules.tls = std::make_shared<tls::ListenerTls>(std::move(*tls));
  }
  return {};
}

Result<> Configuration::add_workloads(std::vector<WorkloadSettings> workloads, const Configuration* previous,
                                      Warnings& warnings) {
  const auto before = [&](std::string_view name) {
    return previous != nullptr ? previous->directory_.find(name) : nullptr;
  };
  if (!compiler_->settings().has_workloads) {
    auto sole = compiler_->compile_sole(before(default_workload).get(), warnings);
    if (!sole) return failure_of(sole);
    add(std::move(*sole));
  }
  for (std::uint32_t at = 0; at < workloads.size(); ++at) {
    Warnings own;
    const Directory::Entry earlier = before(workloads[at].name);
    auto entry = compiler_->compile(std::move(workloads[at]), at, earlier.get(), own);
    for (const std::string& warning : own) warnings.push_back(fmt::format("workloads.{}: {}", at, warning));
    if (!entry) return fail("workloads.{}: {}", at, entry.error().message);
    add(std::move(*entry));
  }
  return {};
}

Result<> Configuration::add_again(const Directory& earlier) {
  for (auto page = earlier.page("", entries_at_a_time); !page.empty();
       page = earlier.page(page.back()->name, entries_at_a_time)) {
    for (const Directory::Entry& before : page) {
      Warnings given_before;
      auto added = directory_.find(before->name) ? fail("the file has one of that name")
                                                 : read_added(before->name, before->document, given_before);
      auto entry = added ? compile(std::move(*added), before.get(), given_before) : failure_of(added);
      if (!entry) return fail_for_added(before->name, entry.error().message);
      (*entry)->expiry = before->expiry;
      add(std::move(*entry));
    }
  }
  return {};
}

void Configuration::add(Directory::Entry entry) {
  unshown_.push_back(entry->workload);
  directory_.put(std::move(entry));
}

// Only now, when nothing can fail, since the groups are those of the settings in force too.
void Configuration::show_all_in_metrics() {
  for (const std::shared_ptr<Workload>& each : compiler_->templates()) {
    describe_group(*each);
    note_authority(*each);
  }
  for (const std::shared_ptr<Workload>& each : std::exchange(unshown_, {})) {
    show_in_metrics(*each);
    note_authority(*each);
  }
}

// A workload that is named like a template is in that template's group too.
void Configuration::show_in_metrics(const Workload& workload) const {
  const bool shares_group = workload.parts().has_template || compiler_->has_template(workload.account().name);
  shares_group ? note_authority(workload) : describe_group(workload);
}

void Configuration::note_authority(const Workload& workload) const {
  if (workload.authority() == nullptr) return;
  if (!authorities_.try_emplace(workload.parts().authority, workload.account().name).second) return;
  // Only now and then, since there may be many.
  if (std::has_single_bit(authorities_.size()))
    std::erase_if(authorities_, [](const auto& each) { return each.first.expired(); });
}

std::map<std::string, std::time_t> Configuration::authorities() const {
  std::map<std::string, std::time_t> expiries;
  for (const auto& [each, name] : authorities_) {
    const std::shared_ptr<certs::Authority> authority = each.lock();
    if (!authority) continue;
    std::time_t& soonest = expiries.try_emplace(name, authority->expiry()).first->second;
    soonest = std::min(soonest, authority->expiry());
  }
  return expiries;
}

Result<AddedWorkload> Configuration::read_added(std::string_view name, std::string_view body,
                                                Warnings& warnings) const {
  auto document = json::parse(body);
  if (!document) {
    const json::SyntaxError& error = document.error();
    return fail("the workload: line {}: {}{}{}", error.line, schema::printable(error.key, 256),
                error.key.empty() ? "" : ": ", error.message);
  }
  auto settings = read_workload(*document, compiler_->settings(), warnings);
  if (!settings) return failure_of(settings);
  if (!settings->name.empty() && settings->name != name) return fail("the workload: name: is not the one in the path");
  settings->name = name;
  for (const char* key : {"name", "expiresAt", "warnings"}) erase_member(*document, key);
  AddedWorkload added{std::move(*settings), json::to_text(*document)};
  added.document.shrink_to_fit();
  if (remove_secrets(*document)) added.without_secrets = json::to_text(*document);
  return added;
}

Result<std::shared_ptr<WorkloadEntry>> Configuration::compile(AddedWorkload added, const WorkloadEntry* before,
                                                              Warnings& warnings) const {
  auto entry = compiler_->compile(std::move(added.settings), std::nullopt, before, warnings);
  if (!entry) return fail("the workload: {}", entry.error().message);
  const std::shared_ptr<certs::Authority>& authority = (*entry)->workload->parts().authority;
  if (authority && authority == compiler_->unnamed_authority() && !compiler_->surroundings().authority_lasts)
    warnings.emplace_back(warning_of_ca_in_memory);
  (*entry)->document = std::move(added.document);
  (*entry)->without_secrets = std::move(added.without_secrets);
  return entry;
}

}  // namespace srt
