#include "ctl/consoles.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <functional>

#include "base/text.hpp"

namespace srt::ctl {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds time_for_launcher(3);
constexpr int between_looks_ms = 200;
constexpr std::size_t max_socket_list = 256 * mib;

// Anyone can take a name, so what listens there has yet to be checked.
std::set<std::string> listening_names(const std::string& prefix) {
  constexpr std::string_view listening = "00010000";
  const std::string list = read_file("/proc/net/unix", max_socket_list).value_or("");
  std::set<std::string> names;
  for (std::string_view line : split(list, '\n')) {
    std::array<std::string_view, 8> columns;
    for (std::string_view& column : columns) column = take_word(line);
    if (columns[3] == listening && columns[7].starts_with('@' + prefix)) names.emplace(columns[7].substr(1));
  }
  return names;
}

bool is_callers(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

Result<Console> Console::reach(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size =
      offsetof(sockaddr_un, sun_path) + 1 + name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!connection ||
      connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), static_cast<socklen_t>(size)) != 0 ||
      !is_callers(connection))
    return fail("it is not there");
  Console console(std::move(connection));
  auto facts = console.await<control::SandboxFacts>();
  if (!facts) return failure_of(facts);
  console.facts_ = std::move(*facts);
  return console;
}

void Console::receive() {
  std::array<char, 64 * kib> buffer;
  const ssize_t size = socket_ ? read(socket_.get(), buffer.data(), buffer.size()) : 0;
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) return socket_.reset();
  frames_.feed({buffer.data(), static_cast<std::size_t>(size)});
  for (auto frame = frames_.next(); !frame || *frame; frame = frames_.next()) {
    auto message = frame ? control::decode_from_console(**frame) : failure_of(frame);
    if (!message) return socket_.reset();
    const bool is_stale = std::holds_alternative<control::Done>(*message) && --unanswered_ > 0;
    if (!is_stale) news_.push_back(std::move(*message));
  }
}

template <class Message>
Result<Message> Console::await() {
  for (const auto deadline = Clock::now() + time_for_launcher; socket_ && Clock::now() < deadline;) {
    pollfd ready{socket_.get(), POLLIN};
    poll(&ready, 1, between_looks_ms);
    receive();
    const auto found =
        std::ranges::find_if(news_, [](const auto& each) { return std::holds_alternative<Message>(each); });
    if (found == news_.end()) continue;
    Message message = std::get<Message>(std::move(*found));
    news_.erase(found);
    return message;
  }
  if (!socket_) return fail("the sandbox has ended");
  return std::unexpected(Error{"the sandbox does not answer; it or its proxy may be stopped", ETIMEDOUT});
}

std::vector<control::FromConsole> Console::take_news() {
  receive();
  return std::exchange(news_, {});
}

void Console::answer(std::uint64_t question, control::Answer::Verdict verdict) {
  if (!write_all(socket_.get(), control::encode(control::Answer{question, verdict}))) socket_.reset();
}

Result<> Console::change(const control::HostChange& change) {
  if (!write_all(socket_.get(), control::encode(change))) socket_.reset();
  ++unanswered_;
  auto done = await<control::Done>();
  if (!done) return failure_of(done);
  if (done->error.empty()) return {};
  return std::unexpected(Error{fmt::format("{}: {}", change.host, done->error), refused_by_peer});
}

Result<Consoles> Consoles::find(const CommandLine& line) {
  const std::string* id = line.option(sandbox_flag.name);
  Consoles consoles;
  consoles.is_for_one_ = id != nullptr;
  consoles.prefix_ = control::console_prefix(geteuid()) + (id != nullptr ? *id + '/' : "");
  consoles.look_for_more();
  if (id != nullptr && consoles.consoles_.empty())
    return fail("you have no running sandbox {}; see srt-ctl sandboxes", *id);
  return consoles;
}

void Consoles::look_for_more() {
  std::set<std::string> names = listening_names(prefix_);
  for (const std::string& name : names) {
    if (known_.contains(name)) continue;
    auto console = Console::reach(name);
    if (console) consoles_.push_back(std::move(*console));
    if (console || console.error().code != ETIMEDOUT) continue;
    const std::string_view id = split(name, '/').at(2);
    std::ignore =
        write_all(STDERR_FILENO, fmt::format("srt-ctl: {}: {}\n", without_controls(id), console.error().message));
  }
  known_ = std::move(names);
}

Result<Console*> Consoles::only_one() {
  if (consoles_.empty()) return fail("you have no running sandbox");
  if (consoles_.size() > 1) return fail("you have {} running sandboxes; choose one with --sandbox", consoles_.size());
  return &consoles_.front();
}

bool Consoles::wait() {
  consoles_.remove_if(std::mem_fn(&Console::has_ended));
  if (is_for_one_ && consoles_.empty()) return false;
  std::vector<pollfd> ready;
  for (const Console& console : consoles_) ready.push_back({console.fd(), POLLIN});
  poll(ready.data(), ready.size(), between_looks_ms);
  if (!is_for_one_) look_for_more();
  return true;
}

}  // namespace srt::ctl
