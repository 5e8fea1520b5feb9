#include "proxy/ingress/tunnel.hpp"

#include <doctest/doctest.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

using namespace srt;

namespace {

// A tunnel between two socket pairs, whose far ends the test holds.
struct Rig {
  explicit Rig(const Limits& chosen) : limits(chosen) { std::signal(SIGPIPE, SIG_IGN); }

  std::unique_ptr<Stream> pair_with(Fd& far) const {
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    REQUIRE(set_nonblocking(ends[0]));
    far.reset(ends[1]);
    return std::make_unique<Socket>(*loop, Fd(ends[0]));
  }

  std::shared_ptr<const Directory> directory() {
    std::vector<std::string> warnings;
    return *Directory::build({}, {metrics, limits}, warnings);
  }

  void run() {
    REQUIRE(owner.admit(std::nullopt));
    loop->run_until_done(relay(owner, tunnel));
    tunnel = {};
  }

  Limits limits;
  Metrics metrics;
  Log log{false};
  Quota connections;
  std::atomic<std::uint64_t> connections_seen = 0;
  Quota buffered;
  RateLimit rate;
  tls::Terminator terminator;
  tls::Verifier verifier{nullptr};
  std::unique_ptr<Loop> loop = *Loop::create();
  Services services{*loop, {limits, metrics, log, terminator, verifier, connections, connections_seen, buffered, rate}};
  Client owner{services, 1, directory(), std::nullopt, std::nullopt};
  Fd client;
  Fd origin;
  Tunnel tunnel{pair_with(client), pair_with(origin)};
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
    Rig rig({.connections = 1, .pipes_per_worker = pipes});
    std::string returned;
    std::thread client([&] {
      std::ignore = write_all(rig.client.get(), sent);
      ::shutdown(rig.client.get(), SHUT_WR);
      returned = read_all(rig.client.get(), sent.size()).value_or("");
    });
    std::thread origin([&] {
      std::ignore = write_all(rig.origin.get(), read_all(rig.origin.get(), sent.size()).value_or(""));
      rig.origin.reset();
    });
    rig.run();
    client.join();
    origin.join();
    CHECK((returned == sent));
    CHECK((rig.metrics.bytes_spliced->Value() > 0) == (pipes > 0));
  }
}

TEST_CASE("a tunnel that carries nothing is closed at its deadline") {
  Rig rig({.idle_tunnel = 20ms, .connections = 1});
  const Duration start = rig.loop->now();
  rig.run();
  CHECK(rig.loop->now() - start >= 20ms);
  CHECK(read_all(rig.client.get(), 1) == "");
}
