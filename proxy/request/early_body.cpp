#include "proxy/request/early_body.hpp"

#include "proxy/io/timer.hpp"

namespace srt {

Task<Result<std::string>> EarlyBody::read(std::size_t offset) {
  constexpr std::size_t max_size = 64 * mib;
  constexpr std::size_t max_piece = 256 * kib;
  http::Channel& client = *request_.channel;
  std::string& body = request_.body_read_early;
  Timer stalled(loop_, stall_);
  request_.invite_body();

  while (body.size() < offset + max_piece && !client.message_complete()) {
    const auto piece = client.read_body();
    if (piece) {
      if (auto room = request_.reserve(piece->size()); !room) co_return fail("{}", room.error().reason);
      body += *piece;
    } else if (piece.error() != http::Channel::NoInput::blocked || stalled.expired()) {
      co_return fail("the body is malformed or incomplete");
    } else if (body.size() > offset) {
      break;
    } else {
      co_await any_of(client.changed(), stalled);
    }
  }
  if (offset >= max_size && body.size() > max_size) co_return fail("no more than 64 MiB of a body can be judged");
  co_return body.substr(offset, max_piece);
}

}  // namespace srt
