#include "proxy/server/deciders.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "proxy/io/socket_address.hpp"

namespace srt {
namespace {

constexpr Duration wait_for_new_deciders = 5s;
constexpr Duration time_for_a_hello = 60s;
constexpr Duration shortest_pause = 100ms;
constexpr Duration longest_pause = 2s;

Result<Fd> connect_to_decider(const std::string& path) {
  auto address = SocketAddress::of_path(path);
  if (!address) return failure_of(address);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket || ::connect(socket.get(), address->get(), address->size()) != 0) return fail_errno("cannot connect");
  return socket;
}

// A command's arguments may hold a secret.
std::string name_of(const DeciderSettings& settings) {
  const std::vector<std::string_view> words = split(settings.command, ' ');
  const auto program =
      std::ranges::find_if(words, [](std::string_view word) { return !word.empty() && !word.contains('='); });
  return program != words.end() ? std::string(*program) : settings.socket_path;
}

}  // namespace

Task<> Deciders::start(std::vector<std::shared_ptr<Decider>> deciders) {
  auto first_try = std::make_shared<char>();
  for (const std::shared_ptr<Decider>& decider : deciders) {
    if (!std::exchange(decider->is_kept_running, true)) keepers_.spawn(keep({decider, decider->settings, first_try}));
  }
  for (Timer deadline(loop_, wait_for_new_deciders); first_try.use_count() > 1 && !deadline.expired();)
    co_await any_of(tried_, deadline);
}

Task<> Deciders::keep(Kept kept) {
  set_down(kept, true);
  co_await race(loop_, keep_trying(kept), until_unwanted(kept));
  set_down(kept, false);
}

Task<> Deciders::until_unwanted(const Kept& kept) {
  while (!kept.decider.expired()) co_await sleep_for(loop_, 1s);
}

Task<> Deciders::keep_trying(Kept& kept) {
  std::string said;
  for (Duration pause = shortest_pause; true; pause = std::min(2 * pause, longest_pause)) {
    const Duration began = loop_.now();
    std::string why = "there is not enough memory";
    try {
      why = co_await run_once(kept);
    } catch (const std::bad_alloc&) {
      pause = longest_pause;
    }
    if (!kept.is_down || why != said)
      log_.say("the decider {} is down, and its requests are refused: {}", name_of(kept.settings), why);
    said = std::move(why);
    metrics_.add(Metrics::Counter::decider_failures);
    set_down(kept, true);
    kept.first_try.reset();
    tried_.notify();
    if (loop_.now() > began + longest_pause) pause = shortest_pause;
    co_await sleep_for(loop_, pause);
  }
}

// Says why it has ended.
Task<std::string> Deciders::run_once(Kept& kept) {
  Fd theirs;
  const bool is_command = !kept.settings.command.empty();
  Result<Fd> socket =
      is_command ? make_socket_pair(SOCK_STREAM, theirs) : connect_to_decider(kept.settings.socket_path);
  if (!socket) co_return socket.error().message;
  const auto child = is_command ? spawner_.start_decider(kept.settings.command, theirs) : nullptr;
  if (!child) co_return child.error().message;
  theirs.reset();
  Fd output(::fcntl(socket->get(), F_DUPFD_CLOEXEC, 0));
  if (!output) co_return errno_text(errno);

  const std::shared_ptr<DeciderLink> link = DeciderLink::open(loop_, metrics_, std::move(*socket), std::move(output));
  const std::shared_ptr<void> at_the_end(nullptr, [&](void* /*nothing*/) {
    if (const auto decider = kept.decider.lock()) decider->session.store(nullptr);
    link->hang_up();
  });
  auto too_late = after<Result<decider::Hello>>(loop_, time_for_a_hello, fail("it sent no hello in time"));
  Result<decider::Hello> hello = co_await race(loop_, link->hello(), std::move(too_late));
  if (!hello) co_return hello.error().message;
  if (const auto decider = kept.decider.lock()) {
    decider->session.store(std::make_shared<Decider::Session>(
        HostLists(std::move(hello->allowed), std::move(hello->denied)), hello->wants_identity, link));
  }
  if (!kept.first_try) log_.say("the decider {} is back", name_of(kept.settings));
  set_down(kept, false);
  kept.first_try.reset();
  tried_.notify();
  co_return co_await link->death();
}

void Deciders::set_down(Kept& kept, bool is_down) {
  if (std::exchange(kept.is_down, is_down) != is_down) metrics_.add(Metrics::Gauge::deciders_down, is_down ? 1 : -1);
}

}  // namespace srt
