#include <algorithm>

#include "base/json.hpp"
#include "policy/violation.hpp"
#include "policy/workloads.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/record/log.hpp"
#include "proxy/request/phases.hpp"
#include "proxy/server/settings_file.hpp"
#include "proxy/tenancy/workload.hpp"
#include "proxy/upstream/this_machine.hpp"

namespace srt {
namespace {

constexpr std::string_view about_explain =
    "Shows what the proxy would do with TARGET, a URL or HOST:PORT, and why. It sends nothing.\n"
    "Exits with 0 for allow, 1 for deny, and 2 if it cannot tell.\n";

struct Query {
  std::string text;
  std::string method;
  std::vector<IpAddress> addresses;
};

std::string describe_search(const Host& given, const std::vector<Host>& full_names) {
  std::string names;
  for (const Host& name : full_names) names.append(names.empty() ? "" : ", ").append(name.text());
  return fmt::format("unless /etc/hosts has {}, its names under searchDomains are judged too, which leaves {}",
                     given.text(), names.empty() ? "none" : names);
}

// Takes a target through the gate and the phases that a live request meets, and notes each step.
class Walk {
 public:
  Walk(Loop& loop, std::shared_ptr<Workload> workload, Machine& machine)
      : machine_(machine), client_(1, std::move(workload)), gate_(loop, machine, nullptr) {}

  Decision run(const Query& query, const http::Target& target, bool is_url) {
    if (is_url && !target.secure) return request(query, query.text, target, nullptr);
    Attempt tunnel(recorder_, client_, Protocol::connect);
    tunnel.record.aim(target.host, target.port);
    if (auto judged = step("tunnel", gate_.judge_connect(tunnel), tunnel); !judged) return failure_of(judged);
    steps_.emplace_back("TLS", tunnel.is_terminated() ? "terminated, and each request is judged"
                                                      : "not terminated, so no request is read");
    const OuterTunnel outer{tunnel, /*secure=*/true};
    return is_url && tunnel.is_terminated() ? request(query, target.path, target, &outer) : reach(tunnel, query);
  }

  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& steps() const { return steps_; }

 private:
  Decision request(const Query& query, const std::string& text, const http::Target& target, const OuterTunnel* tunnel) {
    const auto host = Host::parse(target.host);
    const Field host_field{"Host", host ? Destination{*host, target.port}.authority() : ""};
    Request request(recorder_, client_, nullptr, tunnel,
                    {.method = query.method, .target = text, .fields = {host_field}});
    for (const JudgingPhase& phase : judging_phases) {
      if (auto passed = step(phase.name, phase.run(request, gate_), request.attempt); !passed)
        return failure_of(passed);
    }
    if (request.attempt.decider) steps_.emplace_back("decider", "not asked; it may still refuse");
    return reach(request.attempt, query);
  }

  // The step that admits the destination says by what.
  OrRefusal<> step(std::string_view name, OrRefusal<> outcome, const Attempt& attempt) {
    std::string result = outcome ? "passed" : "refused: " + outcome.error().reason;
    if (outcome && attempt.admission && !std::exchange(has_admitted_, true)) {
      const Admission& admission = *attempt.admission;
      result = admission.destination.authority() + (admission.unlisted ? " is not listed, which is only reported"
                                                                       : fmt::format(" matches {}", admission.rule));
    }
    steps_.emplace_back(name, std::move(result));
    return outcome;
  }

  Decision reach(const Attempt& attempt, const Query& query) {
    const Destination& destination = attempt.destination();
    const Route route = attempt.route();
    steps_.emplace_back("route", route.direct()            ? "direct"
                                 : route.parent != nullptr ? "the parent proxy " + route.parent->address.authority()
                                                           : "mitmProxy");
    if (!route.direct()) return *attempt.admission;
    if (attempt.full_names) {
      steps_.emplace_back("search", describe_search(destination.host, *attempt.full_names));
      if (attempt.full_names->empty()) return refuse_full_names();
    }
    const auto addresses = destination.host.address() ? std::vector{*destination.host.address()} : query.addresses;
    if (addresses.empty())
      steps_.emplace_back("address", "not checked; give --address for each that the name resolves to");
    AddressClasses dropped;
    bool any_kept = addresses.empty();
    for (const IpAddress& address : addresses) {
      const auto vetted = attempt.policy->address_check().vet(destination, address, machine_);
      steps_.emplace_back("address",
                          fmt::format("{} is {}", address.text(), vetted ? "kept" : name_of(vetted.error())));
      any_kept = any_kept || vetted;
      if (!vetted) dropped.add(vetted.error());
    }
    return any_kept ? Decision(*attempt.admission) : refuse(Cause::address_check, dropped.reason());
  }

  Machine& machine_;
  Log log_{/*debug=*/false};
  Recorder recorder_{log_, nullptr};
  Client client_;
  Gate gate_;
  bool has_admitted_ = false;
  std::vector<std::pair<std::string, std::string>> steps_;
};

Result<WorkloadSettings> choose_workload(const Settings& settings, const std::string* name) {
  if (!settings.has_workloads && (name == nullptr || *name == default_workload)) return sole_workload(settings);
  constexpr std::size_t max_list = 500;
  std::string names(settings.has_workloads ? "" : default_workload);
  for (const auto* list : {&settings.workloads, &settings.templates}) {
    for (const WorkloadSettings& each : *list) {
      const bool is_the_only_one =
          settings.workloads.size() == 1 || settings.workloads.size() + settings.templates.size() == 1;
      if (name != nullptr ? each.name == *name : is_the_only_one) return with_inheritance(each, settings);
      if (names.size() < max_list) names.append(names.empty() ? "" : ", ").append(each.name);
    }
  }
  return fail("--workload must be one of: {}{}", names, names.size() < max_list ? "" : " and more");
}

// It has no secret, and reads no file.
Result<std::shared_ptr<Workload>> workload_to_explain(WorkloadSettings& settings) {
  auto parents = parents_for(settings.network);
  if (!parents) return failure_of(parents);
  Workload::Parts parts{std::make_shared<Account>(settings.name), std::make_shared<MetricGroup>()};
  if (settings.decider) {
    parts.decider = std::make_shared<Decider>(Dialect::for_decider(*settings.decider));
    parts.decider->session.store(std::make_shared<Decider::Session>());
  }
  return std::make_shared<Workload>(std::make_shared<NetworkPolicy>(std::move(settings.network), std::move(*parents)),
                                    std::move(parts));
}

Result<Query> query_in(const CommandLine& line) {
  Query query{line.operand, line.option("method") != nullptr ? *line.option("method") : "GET"};
  if (!is_token(query.method) || std::ranges::any_of(query.method, is_lower))
    return fail("--method needs a method in capitals, such as POST");
  for (auto [at, end] = line.options.equal_range("address"); at != end; ++at) {
    const auto address = IpAddress::parse(at->second);
    if (!address) return fail("--address: {} is not an IP address", at->second);
    query.addresses.push_back(*address);
  }
  return query;
}

std::vector<Endpoint> listeners_of(const Settings& settings) {
  std::vector<Endpoint> endpoints;
  for (const ListenerSettings& listener : settings.listeners) {
    if (const auto endpoint = listening_endpoint(listener.address)) endpoints.push_back(*endpoint);
  }
  return endpoints;
}

std::string render(const Walk& walk, const Decision& decision, std::string_view workload, bool as_json) {
  const std::string_view outcome = !decision ? "deny" : decision->unlisted ? "report" : "allow";
  const std::string_view rule = !decision            ? decision.error().rule
                                : decision->unlisted ? "mode: report"
                                                     : decision->rule;
  if (as_json) {
    json::Array steps;
    for (const auto& [step, result] : walk.steps())
      steps.emplace_back(json::Object{{"step", step}, {"result", result}});
    return json::to_text(json::Object{{"workload", workload},
                                      {"steps", std::move(steps)},
                                      {"outcome", outcome},
                                      {"cause", decision ? json::Value() : name_of(decision.error().cause)},
                                      {"reason", decision ? json::Value() : decision.error().reason},
                                      {"rule", rule.empty() ? json::Value() : rule}}) +
           '\n';
  }
  std::string text = fmt::format("{:18}{}\n", "workload", workload);
  for (const auto& [step, result] : walk.steps()) text += fmt::format("{:18}{}\n", step, without_controls(result));
  const std::string why = decision ? "" : ": " + decision.error().reason;
  return text + without_controls(fmt::format("{}{}{}{}", outcome, why, rule.empty() ? "" : ", by ", rule)) + '\n';
}

Result<int> run_explain(const CommandLine& line) {
  if (line.option("settings") == nullptr) return fail("explain needs --settings FILE");
  auto query = query_in(line);
  if (!query) return failure_of(query);
  const bool is_url = query->text.contains("://");
  auto target = is_url ? http::parse_absolute_form(query->text) : http::parse_authority_form(query->text);
  if (!target) return fail("the target must be an http:// or https:// URL, or HOST:PORT, as in example.com:443");
  if (!is_url && line.option("method") != nullptr) return fail("--method needs a URL as the target");

  std::vector<std::string> warnings;
  auto settings = read_settings_file(*line.option("settings"), warnings);
  Log::announce_warnings(warnings);
  if (!settings) return failure_of(settings);
  settings->listens_beyond_loopback = line.option("listen-any-interface") != nullptr;
  auto workload = choose_workload(*settings, line.option("workload"));
  if (!workload) return failure_of(workload);
  if (workload->network.http_proxy_port)
    return fail("network.httpProxyPort hands HTTP to a proxy whose policy is its own");
  auto governed = workload_to_explain(*workload);
  if (!governed) return failure_of(governed);

  auto loop = Loop::create();
  if (!loop) return failure_of(loop);
  ThisMachine machine(listeners_of(*settings));
  Walk walk(**loop, std::move(*governed), machine);
  const Decision decision = walk.run(*query, *target, is_url);
  return print_and_exit(render(walk, decision, workload->name, line.option("json") != nullptr), decision ? 0 : 1);
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .synopsis = "--settings FILE [OPTION]...",
          .operand = "TARGET",
          .about = about_explain,
          .flags = {Flag{"settings", "FILE", "the policy"},
                    Flag{"workload", "NAME", "which workload or template; needed if there are several"},
                    Flag{"method", "METHOD", "of the request, for a URL (default: GET)"},
                    Flag{"address", "IP", "an address that the host resolves to (repeatable)"},
                    Flag{"listen-any-interface", "", "judge as a proxy that serves other machines does"},
                    Flag{"json", "", "print one JSON object"}},
          .repeatable = {"address"},
          .run = run_explain};
}

}  // namespace srt
