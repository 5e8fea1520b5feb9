#include "launcher/supervisor/console.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "launcher/linux/descriptors.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_console_clients = 32;
constexpr std::size_t max_console_backlog = 4 * mib;
constexpr std::size_t max_waiting_replies = 4096;
constexpr std::size_t max_latest_violations = 100;
constexpr std::size_t max_shown_command = 1024;

// A process of ours that something else has confined could share our network.
bool is_unconfined_caller(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) return false;
  const auto theirs = read_link(fmt::format("/proc/{}/ns/user", peer.pid));
  return theirs && theirs == read_link("/proc/self/ns/user");
}

}  // namespace

Result<> Console::open() {
  std::uint64_t random = 0;  // So that nobody can take the name first.
  if (getentropy(&random, sizeof random) != 0) return fail_errno("cannot name the console");
  const std::string name = fmt::format("{}{}{}/{:x}", '\0', control::console_prefix(geteuid()), getpid(), random);
  sockaddr_un address{.sun_family = AF_UNIX};
  const auto size =
      static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.copy(address.sun_path, sizeof address.sun_path));
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener || bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0)
    return fail_errno("cannot listen for srt-ctl");
  listener_ = std::move(listener);
  return {};
}

void Console::tell_of(const Violation& violation) {
  if (latest_.size() == max_latest_violations) latest_.pop_front();
  latest_.push_back(violation);
  if (!clients_.empty()) broadcast(control::encode(violation));
}

void Console::ask(control::Ask question) {
  if (auto settled = answer_by_changes(question)) {  // The proxy asked before it had the update.
    orders_.emplace_back(std::move(*settled));
    return;
  }
  broadcast(control::encode(question));
  questions_.emplace(question.id, std::move(question));
}

void Console::withdraw(std::uint64_t question) {
  if (questions_.erase(question) > 0) broadcast(control::encode(control::Withdrawn{question}));
}

void Console::rebase(json::Value settings) {
  hosts_.rebase(std::move(settings));
  orders_.emplace_back(control::Update{hosts_.settings()});
}

void Console::add_interests(std::vector<pollfd>& interests) const {
  interests.push_back({listener_.get(), POLLIN});
  for (const Client& client : clients_) interests.push_back(client.link.interest());
}

std::span<const pollfd> Console::attend(std::span<const pollfd> found) {
  const std::size_t count = clients_.size();
  for (std::size_t at = 0; at < count; ++at) {
    if (found[at + 1].revents != 0 && clients_[at].link.is_open()) serve(clients_[at]);
  }
  std::erase_if(clients_, [](const Client& client) {
    return !client.link.is_open() || client.link.backlog() > max_console_backlog ||
           client.replies.size() > max_waiting_replies;
  });
  if (found[0].revents != 0) accept();
  return found.subspan(count + 1);
}

void Console::accept() {
  Fd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!connection || clients_.size() == max_console_clients || !is_unconfined_caller(connection)) return;
  FrameLink& client = clients_.emplace_back(FrameLink(std::move(connection))).link;
  client.write(control::encode(facts()));
  for (const Violation& violation : latest_) client.write(control::encode(violation));
  for (const auto& [id, question] : questions_) client.write(control::encode(question));
}

control::SandboxFacts Console::facts() const {
  control::SandboxFacts facts{
      static_cast<std::uint64_t>(getpid()),
      without_controls(launch_.reporting.command_text.value_or(launch_.command_line()), max_shown_command),
      launch_.plan.directory,
      launch_.settings_file,
      launch_.asks(),
      hosts_.added(),
      hosts_.withdrawn(),
      {},
      launch_.masks_lack_hosts};
  for (const auto& [id, question] : questions_) {
    if (const auto destination = control::destination_of(question)) facts.waiting.push_back(destination->authority());
  }
  return facts;
}

void Console::serve(Client& client) {
  client.link.flush();
  client.link.receive();
  for (;;) {
    auto frame = client.link.next_frame();
    if (frame && !*frame) return;
    const auto message = frame ? control::decode_to_console(**frame) : failure_of(frame);
    if (!message) {
      client = {};
      return;
    }
    if (const auto* change = std::get_if<control::HostChange>(&*message)) {
      client.replies.push_back(change_host(*change));
    } else {
      answer(std::get<control::Answer>(*message));
    }
  }
}

void Console::reply(bool has_network) {
  for (auto& [link, replies] : clients_) {
    for (Result<> outcome : std::exchange(replies, {})) {
      if (outcome && !has_network) outcome = fail("the sandbox has lost its proxy, and has no network");
      link.write(control::encode(control::Done{outcome ? "" : outcome.error().message}));
    }
  }
}

void Console::answer(const control::Answer& answer) {
  if (!questions_.contains(answer.id)) return;
  orders_.emplace_back(answer);
  withdraw(answer.id);
}

Result<> Console::change_host(const control::HostChange& change) {
  const auto& shared = launch_.plan.proxy.shared;
  if (shared && shared->lends_policy) return fail("the sandbox runs under the shared proxy's policy (--proxy-policy)");
  if (!hosts_.has_settings()) {
    hosts_.rebase(
        json::Object{{"network", launch_.network_settings}, {"credentials", launch_.plan.proxy.credential_options}});
  }
  if (auto applied = hosts_.apply(change); !applied) return applied;
  orders_.emplace_back(control::Update{hosts_.settings(), /*cuts=*/!change.allows, /*wants_done=*/true});
  for (const auto& [id, question] : std::map(questions_)) {
    if (const auto settled = answer_by_changes(question)) answer(*settled);
  }
  return change.allows ? Result<>() : check_no_local_port(change.host, launch_.plan.network.local_ports);
}

std::optional<control::Answer> Console::answer_by_changes(const control::Ask& question) const {
  using enum control::Answer::Verdict;
  const auto destination = control::destination_of(question);
  if (destination && hosts_.has_withdrawn(*destination)) return control::Answer{question.id, no};
  if (destination && hosts_.has_added(*destination)) return control::Answer{question.id, yes};
  return std::nullopt;
}

void Console::broadcast(std::string_view frame) {
  for (Client& client : clients_) {
    if (client.link.is_open()) client.link.write(frame);
  }
}

}  // namespace srt::launcher
