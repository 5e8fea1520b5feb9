#include <doctest/doctest.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "proxy/ingress/relay.hpp"
#include "test/unit/proxy/fakes.hpp"

using namespace srt;

namespace {

// A tunnel between two socket pairs, whose far ends the test holds.
struct TunnelRig : fake::GateRig {
  TunnelRig(std::string_view settings, std::size_t pipes) : GateRig(settings), limits{.pipes_per_worker = pipes} {
    std::signal(SIGPIPE, SIG_IGN);
  }

  std::unique_ptr<Stream> pair_with(Fd& far) const {
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    REQUIRE(set_nonblocking(ends[0]));
    far.reset(ends[1]);
    return std::make_unique<Socket>(*loop, Fd(ends[0]));
  }

  void run() {
    Record record(recorder, client, Protocol::connect);
    Relay relay(*loop, limits);
    loop->run_until_done(relay.run(tunnel, record));
    tunnel = {};
  }

  Limits limits;
  Fd clients_end;
  Fd origins_end;
  Tunnel tunnel{pair_with(clients_end), pair_with(origins_end)};
};

std::string noise(std::size_t size) {
  std::string bytes(size, 0);
  std::uint32_t state = 1;
  for (char& byte : bytes) byte = static_cast<char>((state = state * 1664525 + 1013904223) >> 24);
  return bytes;
}

}  // namespace

TEST_CASE("bulk passes whole across a half-close, spliced when there are pipes and copied when not") {
  const std::string sent = noise(4 * mib);
  for (const std::size_t pipes : {0, 2}) {
    TunnelRig rig("network: {allowedDomains: []}", pipes);
    std::string returned;
    std::thread client([&] {
      std::ignore = write_all(rig.clients_end.get(), sent);
      ::shutdown(rig.clients_end.get(), SHUT_WR);
      returned = read_all(rig.clients_end.get(), sent.size()).value_or("");
    });
    std::thread origin([&] {
      std::ignore = write_all(rig.origins_end.get(), read_all(rig.origins_end.get(), sent.size()).value_or(""));
      rig.origins_end.reset();
    });
    rig.run();
    client.join();
    origin.join();
    CHECK((returned == sent));
    CHECK(rig.recorder.metrics().renderer({})().contains("srt_proxy_spliced_bytes_total 0\n") == (pipes == 0));
    CHECK(rig.audit_lines({"ending", "bytesToOrigin", "bytesToClient"}) == fake::Lines{"completed 4194304 4194304"});
  }
}

TEST_CASE("a tunnel that carries nothing is closed at its deadline") {
  TunnelRig rig("{network: {allowedDomains: []}, limits: {idleTimeoutMs: 100}}", 0);
  const Duration start = rig.loop->now();
  rig.run();
  CHECK(rig.loop->now() - start >= 100ms);
  CHECK(read_all(rig.clients_end.get(), 1) == "");
  CHECK(rig.audit_lines({"ending", "cause"}) == fake::Lines{"cut idle"});
}
