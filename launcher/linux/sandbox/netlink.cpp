#include "launcher/linux/sandbox/netlink.hpp"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <cstring>

namespace srt::launcher {
namespace {

template <class Header>
void edit(std::string& bytes, std::size_t start, const auto& change) {
  Header header;
  std::memcpy(&header, &bytes[start], sizeof header);
  change(header);
  std::memcpy(&bytes[start], &header, sizeof header);
}

}  // namespace

void NetlinkBatch::begin_request(std::uint16_t type, std::uint16_t flags) {
  request_ = bytes_.size();
  append(bytes_of(nlmsghdr{.nlmsg_type = type, .nlmsg_flags = static_cast<std::uint16_t>(flags | NLM_F_REQUEST)}));
}

void NetlinkBatch::acknowledge() {
  edit<nlmsghdr>(bytes_, request_, [](nlmsghdr& header) { header.nlmsg_flags |= NLM_F_ACK; });
}

void NetlinkBatch::put_text(std::uint16_t type, const char* text) { put_bytes(type, {text, std::strlen(text) + 1}); }

void NetlinkBatch::put_bytes(std::uint16_t type, std::string_view value) {
  append(bytes_of(nlattr{static_cast<std::uint16_t>(sizeof(nlattr) + value.size()), type}));
  append(value);
}

std::size_t NetlinkBatch::begin_nest(std::uint16_t type) {
  const std::size_t start = bytes_.size();
  put_bytes(type | NLA_F_NESTED, "");
  return start;
}

void NetlinkBatch::end_nest(std::size_t start) {
  edit<nlattr>(bytes_, start,
               [&](nlattr& header) { header.nla_len = static_cast<std::uint16_t>(bytes_.size() - start); });
}

void NetlinkBatch::append(std::string_view bytes) {
  bytes_ += bytes;
  bytes_.resize(NLMSG_ALIGN(bytes_.size()));
  edit<nlmsghdr>(bytes_, request_,
                 [&](nlmsghdr& header) { header.nlmsg_len = static_cast<std::uint32_t>(bytes_.size() - request_); });
}

// The kernel has done the work, and answered, by the time that send() returns.
bool NetlinkBatch::send_to(const Fd& socket) const {
  struct {
    nlmsghdr header;
    nlmsgerr outcome;
  } answer{};
  if (!socket || send(socket.get(), bytes_.data(), bytes_.size(), 0) < 0 ||
      recv(socket.get(), &answer, sizeof answer, MSG_DONTWAIT) < 0) {
    return false;
  }
  errno = answer.header.nlmsg_type == NLMSG_ERROR ? -answer.outcome.error : EPROTO;
  return errno == 0;
}

}  // namespace srt::launcher
