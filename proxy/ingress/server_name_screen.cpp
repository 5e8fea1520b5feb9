#include "proxy/ingress/server_name_screen.hpp"

namespace srt {

ServerNameScreen::Outcome ServerNameScreen::inspect(std::string_view bytes) {
  using enum tls::HelloReader::Finding;
  const auto finding = reader_.feed(bytes);
  if (finding == need_more) return Outcome::hold;
  if (finding == not_tls || finding == no_name) return Outcome::pass;
  if (finding == name && Host::parse(reader_.server_name()) == destination_.host) return Outcome::pass;
  return judge(/*readable=*/finding == name);
}

ServerNameScreen::Outcome ServerNameScreen::judge(bool readable) {
  Attempt attempt(client_, protocol_);
  attempt.aim(readable ? reader_.server_name() : destination_.host.text(), destination_.port);
  if (!readable) {
    attempt.record({Cause::server_name, "the TLS hello is malformed", "checkServerName"});
    return Outcome::refuse;
  }
  const OrRefusal<> judged = attempt.judge(Sight::nothing);
  if (judged) return Outcome::pass;
  const std::string reason =
      fmt::format("TLS server name in a tunnel to {}: {}", destination_.host.text(), judged.error().reason);
  attempt.record({Cause::server_name, reason, "checkServerName"});
  return Outcome::refuse;
}

}  // namespace srt
