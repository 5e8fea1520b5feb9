#include "base/fd.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace srt {
namespace {

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  return {Fd(ends[0]), Fd(ends[1])};
}

bool is_open(int fd) { return ::fcntl(fd, F_GETFD) >= 0; }

TEST_CASE("a descriptor is closed by its last owner, with errno kept") {
  auto [first, second] = socket_pair();
  const int kept = first.get();
  const int replaced = second.get();
  second = std::move(first);
  CHECK(is_open(kept));
  CHECK_FALSE(is_open(replaced));
  errno = EPERM;
  second.reset();
  CHECK(errno == EPERM);
  CHECK_FALSE(is_open(kept));
}

TEST_CASE("reading stops at the end, or fails one byte past the limit") {
  const auto read_with_limit = [](std::size_t limit) {
    auto [reader, writer] = socket_pair();
    REQUIRE(write_all(writer.get(), std::string(40'000, 'x')).has_value());
    writer.reset();
    return read_all(reader.get(), limit);
  };
  CHECK(read_with_limit(40'000).value() == std::string(40'000, 'x'));
  CHECK(read_with_limit(39'999).error().message == "larger than the limit of 39999 bytes");
}

TEST_CASE("failures name their cause") {
  CHECK(read_file("", 1).error().message == errno_text(ENOENT));
  CHECK(read_file("/", 1).error().message == errno_text(EISDIR));
  CHECK(write_all(-1, "x").error().message == errno_text(EBADF));
  CHECK(set_nonblocking(-1).error().message == errno_text(EBADF));
}

TEST_CASE("a non-blocking descriptor does not wait") {
  const auto [reader, writer] = socket_pair();
  REQUIRE(set_nonblocking(reader.get()).has_value());
  CHECK(read_all(reader.get(), 1).error().message == errno_text(EAGAIN));
}

TEST_CASE("passed descriptors arrive usable and closed on exec") {
  const auto [sender, receiver] = socket_pair();
  const auto [passed, peer] = socket_pair();
  REQUIRE(send_with_fds(sender.get(), "hi", std::vector<int>(max_passed_fds, passed.get())).has_value());

  std::array<char, 8> buffer{};
  std::vector<Fd> fds;
  CHECK(receive_with_fds(receiver.get(), buffer, fds) == 2);
  REQUIRE(fds.size() == max_passed_fds);
  CHECK(::fcntl(fds.back().get(), F_GETFD) == FD_CLOEXEC);
  CHECK(write_all(fds.back().get(), "abc").has_value());
  CHECK(::read(peer.get(), buffer.data(), buffer.size()) == 3);
}

TEST_CASE("descriptors that cannot be delivered are an error") {
  auto [sender, receiver] = socket_pair();
  const std::array one = {sender.get()};
  CHECK_FALSE(send_with_fds(sender.get(), "x", std::vector<int>(max_passed_fds + 1, sender.get())).has_value());
  CHECK_FALSE(send_with_fds(sender.get(), "", one).has_value());
  receiver.reset();
  CHECK(send_with_fds(sender.get(), "x", one).error().message == errno_text(EPIPE));
}

}  // namespace
}  // namespace srt
