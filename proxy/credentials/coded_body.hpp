#pragma once

#include <deque>
#include <string>

#include "proxy/credentials/body_filter.hpp"
#include "proxy/credentials/decoder.hpp"

namespace srt {

// Passes a compressed body on byte for byte, each part once it is known to decode to no secret and no start of one.
// After the last piece it is ready for another body.
class CodedBody final : public StreamFilter {
 public:
  // What may be decoded: this much at once, and beyond that so many bytes for each coded one.
  static constexpr std::size_t max_burst = 32 * mib;
  static constexpr std::size_t max_expansion = 128;
  static constexpr std::size_t max_held = 16 * mib;

  CodedBody(std::string coding, BodyFilter hider);

  [[nodiscard]] OrRefusal<std::string_view> pass(std::string_view bytes, bool last) override;
  [[nodiscard]] bool holds_line() const override { return hider_.holds_line(); }
  void release_line() override { hider_.release_line(); }

 private:
  struct Piece {
    std::size_t size;
    std::uint64_t decoded_up_to;
  };

  [[nodiscard]] OrRefusal<> decode(std::string_view coded);
  [[nodiscard]] OrRefusal<> scan(std::string_view decoded, bool last);
  [[nodiscard]] std::string_view release();

  std::string coding_;
  std::unique_ptr<Decoder> decoder_;  // From the first byte of a body to its last.
  BodyFilter hider_;
  std::string held_;
  std::deque<Piece> pieces_;  // Of held_.
  std::string released_;
  std::uint64_t decoded_ = 0;
  std::uint64_t cleared_ = 0;  // Of what was decoded.
  std::size_t credit_ = max_burst;
};

// The same for the compressed messages of gRPC and its kin. The others pass.
class CodedMessages final : public StreamFilter {
 public:
  CodedMessages(std::string coding, BodyFilter hider) : message_(std::move(coding), std::move(hider)) {}

  [[nodiscard]] OrRefusal<std::string_view> pass(std::string_view bytes, bool last) override;

 private:
  GrpcMessages messages_;
  CodedBody message_;
  std::string released_;
};

[[nodiscard]] std::unexpected<Refusal> secret_in_coded_body();

}  // namespace srt
