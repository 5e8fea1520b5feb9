#include <algorithm>

#include "base/json.hpp"
#include "policy/violation.hpp"
#include "policy/workloads.hpp"
#include "proxy/commands/command.hpp"
#include "proxy/exchange/request_checks.hpp"
#include "proxy/exchange/workload.hpp"
#include "proxy/server/settings_file.hpp"
#include "proxy/upstream/machine.hpp"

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

// Takes a target through the functions that a live request meets, and notes each step.
class Walk {
 public:
  Walk(const NetworkPolicy& policy, const Query& query, http::Target target, bool is_url, Surroundings& machine)
      : policy_(policy), query_(query), target_(std::move(target)), is_url_(is_url), machine_(machine) {}

  Decision run() {
    Decision decision = policy_.judge(target_.host, target_.port, Sight::requests);
    note_gate(decision);
    if (!decision) return decision;
    OrRefusal<> rest = step("address", policy_.vet_if_unlisted(*decision, machine_), "");
    if (rest) rest = read_or_tunnel(*decision);
    if (rest) rest = reach(decision->destination);
    if (!rest) return failure_of(rest);
    return decision;
  }

  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& steps() const { return steps_; }

 private:
  OrRefusal<> step(std::string name, OrRefusal<> outcome, std::string if_passed) {
    if (!outcome || !if_passed.empty())
      steps_.emplace_back(std::move(name), outcome ? std::move(if_passed) : "refused: " + outcome.error().reason);
    return outcome;
  }

  void note_gate(const Decision& decision) {
    const auto passes = [&](const char* name, Cause cause, std::string if_passed) {
      const bool refused_here = !decision && decision.error().cause == cause;
      return step(name, refused_here ? std::unexpected(decision.error()) : OrRefusal<>(), std::move(if_passed))
          .has_value();
    };
    const auto host = Host::parse(target_.host);
    if (!passes("host", Cause::malformed_host, host ? Destination{*host, target_.port}.authority() : "")) return;
    if (!passes("deny list", Cause::deny_list, "no entry matches")) return;
    if (!passes("address", Cause::address_check, "")) return;
    if (!passes("connection rules", Cause::connection_rule, "none refuses")) return;
    const bool listed = decision && !decision->unlisted;
    passes("allow list", Cause::not_listed,
           listed ? fmt::format("{} matches", decision->rule) : "no entry matches, which is only reported");
  }

  OrRefusal<> read_or_tunnel(Admission& admission) {
    const bool is_plain = is_url_ && !target_.secure;
    if (!is_plain && !policy_.terminates(admission.destination))
      return step("TLS", policy_.judge_opacity(), "not terminated, so no request is read");
    if (!is_plain) steps_.emplace_back("TLS", "terminated, and each request is judged");
    if (!is_url_) return {};

    const Destination& destination = admission.destination;
    const http::Head head{
        .method = query_.method, .target = query_.text, .fields = {{"Host", destination.authority()}}};
    auto checked = step("request", check_request(head, nullptr, target_, destination, policy_, {}),
                        head.method + ' ' + target_.path.substr(0, target_.path.find('?')));
    if (!checked) return checked;
    return step("request rules", policy_.judge_request(admission, {head.method, target_.path, head.fields}),
                "none refuses");
  }

  OrRefusal<> reach(const Destination& destination) {
    const bool is_plain = is_url_ && !target_.secure;
    const Route route = policy_.route(destination, is_plain ? Parents::Traffic::plain_http : Parents::Traffic::tunnel);
    if (!route.direct())
      return step("route", {},
                  route.parent != nullptr ? "the parent proxy " + route.parent->address.authority() : "mitmProxy");
    steps_.emplace_back("route", "direct");
    const auto addresses = destination.host.address() ? std::vector{*destination.host.address()} : query_.addresses;
    if (addresses.empty()) return step("address", {}, "not checked; give --address for each that the name resolves to");

    AddressClasses dropped;
    bool any_kept = false;
    for (const IpAddress& address : addresses) {
      const auto vetted = policy_.guard().vet(destination, address, machine_);
      steps_.emplace_back("address",
                          fmt::format("{} is {}", address.text(), vetted ? "kept" : name_of(vetted.error())));
      any_kept = any_kept || vetted;
      if (!vetted) dropped.add(vetted.error());
    }
    if (any_kept) return {};
    return refuse(Cause::address_check, dropped.reason());
  }

  const NetworkPolicy& policy_;
  const Query& query_;
  http::Target target_;
  bool is_url_;
  Surroundings& machine_;
  std::vector<std::pair<std::string, std::string>> steps_;
};

Result<WorkloadSettings> choose_workload(const Settings& settings, const std::string* name) {
  std::vector<WorkloadSettings> all = effective_workloads(settings);
  std::string names;
  for (WorkloadSettings& workload : all) {
    if (name != nullptr ? workload.name == *name : all.size() == 1) return std::move(workload);
    names.append(names.empty() ? "" : ", ").append(workload.name);
  }
  return fail("--workload must be one of: {}", names);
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
  print_warnings(warnings);
  if (!settings) return failure_of(settings);
  settings->listens_beyond_loopback = line.option("listen-any-interface") != nullptr;
  auto workload = choose_workload(*settings, line.option("workload"));
  if (!workload) return failure_of(workload);
  if (workload->network.http_proxy_port)
    return fail("network.httpProxyPort hands HTTP to a proxy whose policy is its own");
  auto policy = policy_from(std::move(workload->network));
  if (!policy) return failure_of(policy);

  Machine machine(listeners_of(*settings));
  Walk walk(**policy, *query, std::move(*target), is_url, machine);
  const Decision decision = walk.run();
  return print_and_exit(render(walk, decision, workload->name, line.option("json") != nullptr), decision ? 0 : 1);
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .synopsis = "--settings FILE [OPTION]...",
          .operand = "TARGET",
          .about = about_explain,
          .flags = {Flag{"settings", "FILE", "the policy"},
                    Flag{"workload", "NAME", "whose policy; needed if there are several"},
                    Flag{"method", "METHOD", "of the request, for a URL (default: GET)"},
                    Flag{"address", "IP", "an address that the host resolves to (repeatable)"},
                    Flag{"listen-any-interface", "", "judge as a proxy that serves other machines does"},
                    Flag{"json", "", "print one JSON object"}},
          .repeatable = "address",
          .run = run_explain};
}

}  // namespace srt
