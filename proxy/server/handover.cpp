#include "proxy/server/handover.hpp"

#include <sys/socket.h>

#include <csignal>

namespace srt {
namespace {

constexpr std::size_t max_handover_frame = 256 * mib;
constexpr Duration time_to_confirm_a_change = 60s;
constexpr std::uint64_t connections_left_to_predecessor = 1'000'000'000;

std::string framed(std::string_view message) {
  std::string frame;
  append_frame(frame, message);
  return frame;
}

std::string message_for(const WorkloadEntry& entry) {
  return fmt::format("put {} {}\n{}", entry.name, entry.expiry.value_or(WallTime()).time_since_epoch().count(),
                     entry.document);
}

// Of such a message, less its first word.
Task<OrRejection<Fleet::Added>> put_from(std::string_view message, Fleet& fleet) {
  const std::string_view name = take_until(message, ' ');
  const WallTime expiry(Duration(parse_unsigned(take_until(message, '\n')).value_or(0)));
  return fleet.put(std::string(name), std::string(message), expiry);
}

// Of the message that follows the listeners, less its first word.
Result<Predecessor::Legacy> legacy_in(std::string_view message) {
  const std::uint64_t connections = parse_unsigned(take_until(message, '\n')).value_or(0);
  auto authority = message.empty() ? nullptr : certs::Authority::from_pem(message);
  if (!authority) return fail("the old process's authority: {}", authority.error().message);
  return Predecessor::Legacy{connections + connections_left_to_predecessor, std::move(*authority)};
}

// Of a workload that the new settings may lack.
void restore_names(std::string_view message, const Directory& directory) {
  if (const Directory::Entry entry = directory.find(take_until(message, '\n')))
    entry->workload->account().name_table().restore(message);
}

Task<Result<std::string>> receive_from(FrameChannel& channel, std::string_view whom) {
  Result<FrameChannel::Frame> frame = co_await channel.receive();
  if (!frame) co_return failure_of(frame);
  if (!*frame) co_return fail("the {} process has ended", whom);
  co_return std::string(**frame);
}

}  // namespace

Predecessor::Predecessor(Loop& loop, Fd channel)
    : loop_(loop), channel_(loop, std::move(channel), max_handover_frame, [this](std::vector<Fd> descriptors) {
        std::ranges::move(descriptors, std::back_inserter(passed_));
        return Result<>();
      }) {}

Task<Result<Predecessor::Legacy>> Predecessor::receive_listeners(ListenerSet& listeners) {
  for (std::size_t count = 0; true; ++count) {
    Result<std::string> message = co_await receive_from(channel_, "old");
    if (!message) co_return failure_of(message);
    std::string_view rest = *message;
    const std::string_view verb = take_until(rest, ' ');
    if (verb == "connections") co_return legacy_in(rest);
    if (verb != "listener" || count == passed_.size())
      co_return fail("the old process hands over in a way that this one does not know");
    if (auto taken = listeners.take_over(std::string(rest), std::move(passed_[count])); !taken)
      co_return failure_of(taken);
  }
}

Task<Result<>> Predecessor::receive_workloads(Fleet& fleet) {
  channel_.send(framed("loaded"));
  while (true) {
    Result<std::string> message = co_await receive_from(channel_, "old");
    if (!message) co_return failure_of(message);
    std::string_view rest = *message;
    const std::string_view verb = take_until(rest, ' ');
    if (verb == "names") restore_names(rest, fleet.configuration()->directory());
    if (verb == "ready?") channel_.send(framed("ready"));
    if (verb == "end") co_return Result<>();
    if (verb != "put") continue;
    const OrRejection<Fleet::Added> added = co_await put_from(rest, fleet);
    if (!added) co_return fail_for_added(take_until(rest, ' '), added.error().message);
  }
}

void Predecessor::announce_serving() {
  channel_.send(framed("serving"));
  counter_.emplace(loop_, count_confirmations(), &changed_);
}

Task<> Predecessor::count_confirmations() {
  while (true) {
    const Result<FrameChannel::Frame> frame = co_await channel_.receive();
    if (!frame || !*frame) co_return;
    ++confirmed_;
    changed_.notify();
  }
}

void Predecessor::send(std::string_view message) {
  if (!counter_ || counter_->done()) return;
  channel_.send(framed(message));
  ++sent_;
}

void Predecessor::tell(const Change& change) {
  send(change.after ? message_for(*change.after) : "delete " + change.before->name);
}

void Predecessor::tell_to_stop() { channel_.send(framed("stop")); }

Task<> Predecessor::caught_up() {
  const std::uint64_t due = sent_;
  Timer deadline(loop_, time_to_confirm_a_change);
  while (confirmed_ < due && !counter_->done() && !deadline.expired()) co_await any_of(changed_, deadline);
  if (deadline.expired()) drop();
}

Task<> Predecessor::departure() {
  while (counter_ && !counter_->done()) co_await next(changed_);
}

Successor::Successor(Loop& loop, Fd channel) : loop_(loop), channel_(loop, std::move(channel), max_handover_frame) {}

Successor::~Successor() {
  if (may_be_killed_ && pid_ > 0) ::kill(pid_, SIGKILL);
}

Result<std::unique_ptr<Successor>> Successor::start(Loop& loop, Spawner& spawner, const ListenerSet& listeners,
                                                    std::uint64_t connections, const certs::Authority* authority) {
  Result<std::string> pem = authority != nullptr ? authority->as_pem() : "";
  if (!pem) return failure_of(pem);
  Fd theirs;
  auto ours = make_socket_pair(SOCK_STREAM, theirs);
  if (!ours) return failure_of(ours);
  // Few messages, since they must all fit in the socket.
  std::string frames;
  std::vector<int> sockets;
  Result<> sent;
  for (const auto& [address, socket] : listeners.opened()) {
    frames += framed("listener " + address);
    sockets.push_back(socket);
    if (sent && sockets.size() == max_passed_fds)
      sent = send_with_fds(ours->get(), std::exchange(frames, {}), std::exchange(sockets, {}));
  }
  if (sent)
    sent = send_with_fds(ours->get(), frames + framed(fmt::format("connections {}\n{}", connections, *pem)), sockets);
  if (sent) sent = spawner.start_successor(theirs);
  if (!sent) return failure_of(sent);
  return std::unique_ptr<Successor>(new Successor(loop, std::move(*ours)));
}

Task<Result<std::string>> Successor::receive() {
  Result<std::string> message = co_await receive_from(channel_, "new");
  if (!message) may_be_killed_ = false;  // It is saying why, and then its number will be another's.
  co_return message;
}

Task<Result<>> Successor::await_loading() {
  Result<std::string> message = co_await receive();
  if (message) pid_ = static_cast<pid_t>(parse_unsigned(*message).value_or(0));
  if (message) message = co_await receive();
  if (!message) co_return failure_of(message);
  co_return *message == "loaded" ? Result<>() : fail("the new process takes over in a way that this one does not know");
}

Task<Result<>> Successor::send_workloads(const Directory& directory) {
  constexpr std::size_t at_a_time = 256;
  for (auto page = directory.page("", at_a_time); !page.empty(); page = directory.page(page.back()->name, at_a_time)) {
    std::string frames;
    for (const Directory::Entry& entry : page) append_frame(frames, message_for(*entry));
    channel_.send(frames);
    co_await channel_.drain();
    co_await sleep_for(loop_, 1ms);  // We are still serving.
  }
  channel_.send(framed("ready?"));
  Result<std::string> message = co_await receive();
  co_return message ? Result<>() : failure_of(message);
}

Task<Result<>> Successor::send_names(const Directory& directory) {
  std::vector<std::shared_ptr<Account>> accounts;
  directory.for_each([&](const WorkloadEntry& entry) {
    if (entry.workload->account().names.load()) accounts.push_back(entry.workload->parts().account);
  });
  for (const std::shared_ptr<Account>& account : accounts) {
    channel_.send(framed(fmt::format("names {}\n{}", account->name, account->name_table().save())));
    co_await channel_.drain();
  }
  channel_.send(framed("end"));
  Result<std::string> message = co_await receive();
  if (!message) co_return failure_of(message);
  may_be_killed_ = *message != "serving";
  co_return may_be_killed_ ? fail("the new process takes over in a way that this one does not know") : Result<>();
}

Task<Successor::Order> Successor::obey(Fleet& fleet, Log& log) {
  for (; true; confirm()) {
    const Result<std::string> message = co_await receive();
    std::string_view rest = message ? std::string_view(*message) : "";
    const std::string_view verb = take_until(rest, ' ');
    if (verb == "reopen") co_return Order::reopen_log;
    if (verb != "put" && verb != "delete")
      co_return verb == "reload" ? Order::reload : verb == "stop" ? Order::stop : Order::none_to_come;
    OrRejection<Fleet::Added> added;
    if (verb == "put") added = co_await put_from(rest, fleet);
    const std::string name(take_until(rest, ' '));
    if (!added)
      log.say("cutting the connections of {}, since this process cannot follow its change: {}", name,
              added.error().message);
    if (verb == "delete" || !added) std::ignore = co_await fleet.remove(name);
  }
}

void Successor::confirm() { channel_.send(framed("done")); }

}  // namespace srt
