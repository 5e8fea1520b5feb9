// Which host a connection to a gateway listener is meant for.
#include "proxy/ingress/ingress.hpp"
#include "proxy/ingress/name_finder.hpp"
#include "proxy/ingress/name_service.hpp"

namespace srt {
namespace {

// After this much silence, a client whose address is allowed may be waiting for the server to speak.
constexpr Duration wait_for_a_name = 250ms;

Task<std::string> name_given_by(Stream& stream, std::size_t max_head, Duration patience, Duration longest_silence) {
  const auto finder = std::make_unique<NameFinder>(max_head);
  Timer deadline(stream.loop(), patience);
  for (Timer silence(stream.loop(), longest_silence); !finder->done() && !deadline.expired();) {
    const auto [status, bytes] = stream.read();
    if (status == Stream::Status::data) {
      finder->feed(bytes);
      silence.start(longest_silence);
    } else if (status == Stream::Status::blocked && !silence.expired()) {
      co_await any_of(stream.changed(), silence, deadline);
    } else {
      break;
    }
  }
  stream.unread(finder->bytes_fed());
  co_return finder->name();
}

}  // namespace

// The address that the client chose is never dialled for a name: whichever way it gives one, we resolve it again.
Task<OrRefusal<std::string>> Ingress::host_behind_gateway(Client& client, Stream& stream, Endpoint dialled) {
  const auto policy = client.workload()->policy();
  OrRefusal<std::string> host = host_at(dialled.address, client.workload()->account().names.load().get(), *policy);
  if (host && !IpAddress::parse(*host)) co_return host;
  const bool may_go_unnamed = host && policy->judge(*host, dialled.port, Sight::nothing);
  std::string name = co_await name_given_by(stream, client.dialect().max_head_under(limits_), limits_.head,
                                            may_go_unnamed ? wait_for_a_name : limits_.head);
  if (name.empty()) co_return host;
  co_return name;
}

}  // namespace srt
