#include "libsrt/proxy_channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/frame.hpp"
#include "base/text.hpp"

namespace srt::library {
namespace {

constexpr std::chrono::seconds max_answer_time(30);
constexpr std::chrono::seconds max_exit_time(3);
constexpr std::size_t max_last_words = 1000;

}  // namespace

ProxyChannel::ProxyChannel(std::unique_ptr<Subprocess> process, Fd channel, Observer& observer)
    : process_(std::move(process)), channel_(std::move(channel)), observer_(observer) {
  const timeval patience{.tv_sec = max_answer_time.count()};
  ::setsockopt(channel_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  reader_ = std::thread(&ProxyChannel::read_until_closed, this);
}

Result<Result<>> ProxyChannel::request(const std::string& frame) {
  if (frame.size() > control::max_frame_size) return Result<>(fail("larger than {} bytes", control::max_frame_size));
  std::future<std::optional<control::Done>> outcome;
  {
    const std::lock_guard in_order(sending_);
    {
      const std::lock_guard lock(mutex_);
      if (death_) return std::unexpected(*death_);
      outcome = requests_.emplace_back().get_future();
    }
    send(frame);
  }
  if (outcome.wait_for(max_answer_time) == std::future_status::timeout) give_up("it did not answer in time");
  const auto done = outcome.get();
  if (!done) return std::unexpected(health().error());
  return done->error.empty() ? Result<>() : fail("{}", done->error);
}

Result<> ProxyChannel::health() const {
  const std::lock_guard lock(mutex_);
  return death_ ? std::unexpected(*death_) : Result<>();
}

void ProxyChannel::answer(const control::Answer& answer) {
  if (replies_.close(answer.id)) send(control::encode(answer));
}

std::optional<control::Response> ProxyChannel::answer_and_await_response(const control::Answer& answer) {
  return replies_.close_and_await_response(answer.id, [&] { send(control::encode(answer)); });
}

std::optional<std::string> ProxyChannel::read_body(std::uint64_t id) {
  if (!replies_.is_open(id)) return std::nullopt;
  send(control::encode(control::Read{id}));
  return replies_.await_piece(id);
}

void ProxyChannel::stop() {
  std::call_once(stopped_, [this] {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    ::shutdown(channel_.get(), SHUT_RDWR);
    reader_.join();
  });
}

void ProxyChannel::send(const std::string& frame) {
  const std::lock_guard lock(sending_);
  if (const auto sent = send_with_fds(channel_.get(), frame, {}); !sent) {
    give_up("cannot write to it: " + sent.error().message);
  }
}

// The reader wakes, and does the rest.
void ProxyChannel::give_up(std::string why) {
  const std::lock_guard lock(mutex_);
  if (!why_given_up_) why_given_up_ = std::move(why);
  ::shutdown(channel_.get(), SHUT_RDWR);
}

void ProxyChannel::read_until_closed() {
  if (const auto read = read_messages(); !read) give_up(read.error().message);
  const std::string ending = process_->finish(max_exit_time);

  std::unique_lock lock(mutex_);
  const std::string cause = why_given_up_.value_or(last_words());
  death_ = {stopping_ ? "the manager was reset"
                      : fmt::format("srt-proxy {}{}{}", ending, cause.empty() ? "" : ": ", cause)};
  replies_.withdraw_all();
  for (auto& request : std::exchange(requests_, {})) request.set_value(std::nullopt);
  if (stopping_) return;
  lock.unlock();
  observer_.died(death_->message);
}

Result<> ProxyChannel::read_messages() {
  FrameReader frames(control::max_frame_size);
  std::vector<char> buffer(64 * kib);
  while (true) {
    std::array<pollfd, 2> watched{{{channel_.get(), POLLIN}, {process_->output_fd(), POLLIN}}};
    if (::poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) return fail_errno("cannot wait for it");
    if (watched[1].revents != 0) process_->read_output();
    const ssize_t size = ::recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (size <= 0) return {};
    frames.feed({buffer.data(), static_cast<std::size_t>(size)});
    for (auto frame = frames.next(); !frame || *frame; frame = frames.next()) {
      auto message = frame ? control::decode_to_host(**frame) : failure_of(frame);
      if (!message) return failure_of(message);
      take(std::move(*message));
    }
  }
}

void ProxyChannel::take(control::ToHost message) {
  if (auto* report = std::get_if<control::Attributed>(&message)) return observer_.violated(std::move(*report));
  if (const auto* lost = std::get_if<control::Lost>(&message)) return observer_.lost(lost->count);
  if (const auto* ended = std::get_if<control::Ended>(&message)) {
    return send(control::encode(control::Answer{ended->id}));
  }

  if (auto* piece = std::get_if<control::Piece>(&message)) return replies_.deliver(std::move(*piece));
  if (auto* response = std::get_if<control::Response>(&message)) return replies_.deliver(std::move(*response));
  if (auto* question = std::get_if<control::Ask>(&message)) {
    replies_.open(question->id);
    return observer_.asked(std::move(*question));
  }
  if (const auto* withdrawn = std::get_if<control::Withdrawn>(&message)) {
    replies_.withdraw(withdrawn->id);
    return observer_.withdrawn(withdrawn->id);
  }
  const std::lock_guard lock(mutex_);
  if (requests_.empty()) return;
  requests_.front().set_value(std::get<control::Done>(std::move(message)));
  requests_.pop_front();
}

std::string ProxyChannel::last_words() {
  const std::string_view line = split(trimmed(process_->output(), "\n"), '\n').back();
  return line.starts_with("srt proxy: serving ") ? "" : without_controls(line, max_last_words);
}

}  // namespace srt::library
