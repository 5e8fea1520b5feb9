#include "proxy/record/recorder.hpp"

#include "proxy/record/record.hpp"

namespace srt {

namespace {

std::string identity_fields_of(const Client& client) {
  const Identity identity = client.identity();
  AuditLine fields;
  const Workload* workload = client.workload().get();
  if (workload != nullptr) {
    fields.text("workload", workload->account().name).text("subject", workload->account().subject);
    fields.word("template", workload->parts().has_template ? std::string_view(workload->group().label) : "");
    if (!workload->parts().labels.empty()) fields.put(R"(,"labels":)", workload->parts().labels);
  }
  fields.text("listener", identity.listener).endpoint("client", client.address);
  // A login that is not for us, or that has no password, may have a token for its name. Beside a token, it proves
  // nothing.
  const Login* login = identity.token == nullptr ? identity.login : nullptr;
  if (login != nullptr && client.heeds_login() && *login != make_login(login->user, ""))
    fields.text("user", login->user);
  if (client.sandbox != nullptr)
    fields.text("commandId", client.sandbox->command_id()).number("userId", client.sandbox->user());
  return std::string(fields.bytes());
}

}  // namespace

AuditLine Recorder::line_about(const Client& client, std::string_view event) {
  std::string once;
  std::string& identity = client.traffic ? client.traffic->identity : once;
  if (identity.empty()) identity = identity_fields_of(client);
  AuditLine line(event, client.id);
  line.put(identity);
  return line;
}

void Recorder::open_connection(Client& client) {
  metrics_.add(Metrics::Counter::connections);
  if (audit_ != nullptr) client.traffic = std::make_unique<Client::Traffic>();
}

void Recorder::close_connection(const Client& client) {
  const bool is_revoked = client.why_cut() == Cause::revoked;
  if (is_revoked) metrics_.add(Metrics::Counter::connections_revoked);
  if (!client.traffic) return;
  const Client::Traffic& traffic = *client.traffic;
  AuditLine line = line_about(client, "connection");
  line.word("protocol", traffic.protocol);
  if (traffic.destination && !traffic.has_other_destinations) {
    line.text("host", traffic.destination->host.text())
        .number("port", traffic.destination->port)
        .endpoint("address", traffic.address);
  }
  line.word("outcome", is_revoked ? "revoked" : client.why_cut() ? "cut" : "closed");
  line.number("bytesToOrigin", traffic.bytes[0]).number("bytesToClient", traffic.bytes[1]);
  audit_->write(line.number("durationMs", traffic.age.elapsed() / 1ms));
}

void Recorder::refuse_stranger(AuditLine& line, const Refusal& refusal) {
  line.word("outcome", "deny").word("ending", name_of(Ending::denied)).word("cause", name_of(refusal.cause));
  if (audit_ != nullptr) audit_->write(line.text("reason", refusal.reason).text("rule", refusal.rule));
}

void Recorder::refuse_connection(std::optional<Endpoint> peer) {
  AuditLine line("decision", next_connection_id());
  refuse_stranger(line.endpoint("client", peer), {.cause = Cause::connection_limit, .rule = "limits.connections"});
}

void Recorder::refuse_launcher(std::optional<std::uint32_t> user, const Error& why) {
  metrics_.add(Metrics::Counter::attachments_refused);
  log_.debug("deny launcher ({})", cleaned(why.message));
  AuditLine line("decision", next_connection_id());
  refuse_stranger(line.number("userId", user), {Cause::bad_handshake, why.message});
}

void Recorder::refuse_in(Sandbox& sandbox, std::string_view target, const Refusal& refusal) {
  Client client(next_connection_id(), sandbox.workload(), &sandbox);
  refuse_lookup(client, target, refusal);
}

void Recorder::refuse_lookup(Client& client, std::string_view name, const Refusal& refusal) {
  Record record(*this, client, Protocol::transparent);
  record.aim(name, 0);
  record.finish(refusal);
}

}  // namespace srt
