#pragma once

#include <string>

#include "proxy/credentials/body_filter.hpp"

namespace srt {

// Watches an opaque tunnel to a host that has been given a secret, such as one for SSH. A client must not reach that
// host's TLS or HTTP by dressing them as another protocol. Nothing is held back, since the protocol might wait for it.
class OpaqueFilter final : public StreamFilter {
 public:
  explicit OpaqueFilter(OrRefusal<BodyFilter> hider) : hider_(std::move(hider)) {}

  [[nodiscard]] OrRefusal<std::string_view> pass(std::string_view bytes, bool last) override;

 private:
  OrRefusal<BodyFilter> hider_;
  std::string start_;  // Of what the origin has sent.
};

}  // namespace srt
