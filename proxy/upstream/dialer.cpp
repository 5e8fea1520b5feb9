#include "proxy/upstream/dialer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <list>

#include "proxy/io/socket_address.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr Duration wait_for_ipv6 = 50ms;
constexpr Duration between_dials = 250ms;
constexpr std::size_t max_dials_at_once = 4;

using Attempted = std::expected<std::unique_ptr<Socket>, int>;  // Or an errno.

Task<Attempted> connect_to(Loop& loop, VettedAddress vetted) {
  const SocketAddress address(vetted.endpoint());
  Fd fd(::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd) co_return std::unexpected(errno);
  set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  if (::connect(fd.get(), address.get(), address.size()) != 0 && errno != EINPROGRESS) co_return std::unexpected(errno);

  auto socket = std::make_unique<Socket>(loop, std::move(fd), Socket::State::connecting);
  socket->dialled = vetted.endpoint();
  while (!socket->writable()) co_await next(socket->changed());
  if (const int error = socket->connect_error(); error != 0) co_return std::unexpected(error);
  co_return socket;
}

// The addresses that passed the address check and have not been tried, and what became of the others.
class Candidates {
 public:
  void add(std::expected<VettedAddress, AddressClass> vetted) {
    if (vetted) {
      waiting_.push_back(*vetted);
    } else {
      refused_.add(vetted.error());
    }
  }

  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  [[nodiscard]] bool any_taken() const { return any_taken_; }
  [[nodiscard]] const AddressClasses& refused() const { return refused_; }

  // The families take turns, IPv6 first.
  VettedAddress take() {
    auto chosen =
        std::ranges::find(waiting_, want_v4_, [](const auto& each) { return each.endpoint().address.is_v4(); });
    if (chosen == waiting_.end()) chosen = waiting_.begin();
    const VettedAddress address = *chosen;
    waiting_.erase(chosen);
    want_v4_ = !address.endpoint().address.is_v4();
    any_taken_ = true;
    return address;
  }

 private:
  std::vector<VettedAddress> waiting_;
  AddressClasses refused_;
  bool want_v4_ = false;
  bool any_taken_ = false;
};

// The connection dials that are under way.
class Dials {
 public:
  explicit Dials(Loop& loop) : loop_(loop) {}

  void start(VettedAddress address) {
    if (running_.size() == max_dials_at_once) running_.pop_front();
    running_.emplace_back(loop_, connect_to(loop_, address), &one_finished_);
  }

  // Forgets those that have failed.
  std::unique_ptr<Socket> take_winner() {
    for (auto dial = running_.begin(); dial != running_.end();) {
      if (!dial->done()) {
        ++dial;
        continue;
      }
      Attempted result = dial->take();
      if (result) return std::move(*result);
      last_error_ = result.error();
      dial = running_.erase(dial);
    }
    return nullptr;
  }

  [[nodiscard]] bool empty() const { return running_.empty(); }
  [[nodiscard]] int last_error() const { return last_error_; }
  [[nodiscard]] Event& one_finished() { return one_finished_; }

 private:
  Loop& loop_;
  Event one_finished_;
  std::list<Job<Attempted>> running_;
  int last_error_ = 0;
};

std::unexpected<Refusal> explain(const Destination& destination, const Candidates& candidates, int error) {
  if (candidates.any_taken()) {
    return refuse(Cause::dial_failed,
                  fmt::format("cannot connect to {}: {}", destination.authority(), errno_text(error)));
  }
  if (!candidates.refused().empty()) return refuse(Cause::address_check, candidates.refused().reason());
  return refuse(Cause::lookup_failed, fmt::format("cannot resolve {}", destination.host.text()));
}

}  // namespace

Task<Opened> Dialer::dial(Order order) {
  const Destination& destination = order.destination;
  DialTimes& times = order.times;
  const Stopwatch stopwatch;
  const bool has_name = !destination.host.address();
  std::optional<Timing> timing(has_name ? times.dns : times.dial);
  if (has_name && resolver_.refresh_is_due()) co_await resolver_.refresh_files();
  const std::shared_ptr<Lookup> lookup =
      resolver_.look_up(order.full_name != nullptr ? *order.full_name : destination.host, order.account);
  if (!lookup)
    co_return refuse(Cause::lookup_failed,
                     fmt::format("cannot resolve {}: too many lookups are under way", destination.host.text()));
  Timer deadline(loop_, limits_.dial);
  Timer pause(loop_);
  Candidates candidates;
  Dials dials(loop_);

  for (std::size_t vetted = 0; !deadline.expired();) {
    if (vetted == 0 && !lookup->addresses.empty() && lookup->awaiting_v6) pause.start(wait_for_ipv6);
    while (vetted < lookup->addresses.size()) {
      candidates.add(order.check.vet(destination, lookup->addresses[vetted++], machine_, order.deciders_lists));
    }

    if (auto socket = dials.take_winner()) {
      meter_.count_dial(stopwatch.elapsed());
      times.last_address = socket->dialled;
      co_return std::move(socket);
    }
    const bool holding_back = !dials.empty() || (!candidates.any_taken() && lookup->awaiting_v6);
    if (!candidates.empty() && (!holding_back || pause.expired())) {
      if (has_name && !candidates.any_taken()) timing.emplace(times.dial);
      const VettedAddress address = candidates.take();
      times.last_address = address.endpoint();
      dials.start(address);
      if (!candidates.empty() || !lookup->complete()) pause.start(between_dials);
    } else if (candidates.empty() && dials.empty() && lookup->complete()) {
      co_return explain(destination, candidates, dials.last_error());
    } else {
      co_await any_of(dials.one_finished(), lookup->changed, pause, deadline);
    }
  }
  co_return explain(destination, candidates, ETIMEDOUT);
}

Opened Dialer::dial_unix(const std::string& path) {
  const auto address = SocketAddress::of_path(path);
  if (!address) return refuse(Cause::parent_unavailable, address.error().message);
  Fd fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd || ::connect(fd.get(), address->get(), address->size()) != 0) {
    return refuse(Cause::parent_unavailable, "cannot reach the parent proxy: " + errno_text(errno));
  }
  meter_.count_dial({});
  return std::make_unique<Socket>(loop_, std::move(fd));
}

}  // namespace srt
