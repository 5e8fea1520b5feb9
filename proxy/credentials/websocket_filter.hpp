#pragma once

#include <deque>
#include <string>

#include "proxy/credentials/body_filter.hpp"

namespace srt {

// Hides secrets in the messages of a WebSocket server (RFC 6455), also across their fragments. Each frame keeps its
// length.
class WebSocketFilter final : public StreamFilter {
 public:
  static constexpr std::size_t max_held_frames = 16 * kib;

  explicit WebSocketFilter(BodyFilter hider);

  [[nodiscard]] OrRefusal<std::string_view> pass(std::string_view bytes, bool last) override;

 private:
  // One that has not been passed on whole.
  struct Frame {
    std::string start;       // Its header, and the payload of a control frame.
    std::uint64_t data = 0;  // How much of a message follows.
  };

  [[nodiscard]] OrRefusal<> read_header(std::string_view& bytes);
  [[nodiscard]] OrRefusal<> read_payload(std::string_view& bytes);
  void release(std::string_view data);

  BodyFilter for_messages_;
  BodyFilter for_controls_;  // These may come between two fragments.
  std::string header_;       // While it is being read.
  std::optional<std::uint64_t> payload_left_;
  bool is_control_ = false;
  bool is_final_ = false;
  std::deque<Frame> frames_;
  std::string released_;
};

}  // namespace srt
