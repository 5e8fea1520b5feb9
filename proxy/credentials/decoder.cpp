#include "proxy/credentials/decoder.hpp"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>

namespace srt {
namespace {

class ZlibDecoder final : public Decoder {
 public:
  // Should it fail, so does inflate().
  ZlibDecoder() { inflateInit2(&stream_, MAX_WBITS + gzip_or_zlib_header); }
  ~ZlibDecoder() override { inflateEnd(&stream_); }

  std::optional<std::size_t> decode(std::string_view& coded, std::span<char> buffer) override {
    // A gzip file may have several members, and zeros after the last.
    if (member_ended_) {
      coded.remove_prefix(std::min(coded.find_first_not_of('\0'), coded.size()));
      if (coded.empty()) return 0;
      inflateReset(&stream_);
    }
    stream_.next_in = reinterpret_cast<const Bytef*>(coded.data());
    stream_.avail_in = static_cast<uInt>(coded.size());
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = static_cast<uInt>(buffer.size());
    const int status = inflate(&stream_, Z_SYNC_FLUSH);
    coded.remove_prefix(coded.size() - stream_.avail_in);
    member_ended_ = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return std::nullopt;
    return buffer.size() - stream_.avail_out;
  }

 private:
  static constexpr int gzip_or_zlib_header = 32;

  z_stream stream_{};
  bool member_ended_ = false;
};

class BrotliDecoder final : public Decoder {
 public:
  ~BrotliDecoder() override { BrotliDecoderDestroyInstance(state_); }

  std::optional<std::size_t> decode(std::string_view& coded, std::span<char> buffer) override {
    if (state_ == nullptr) return std::nullopt;
    const auto* in = reinterpret_cast<const std::uint8_t*>(coded.data());
    auto* out = reinterpret_cast<std::uint8_t*>(buffer.data());
    std::size_t left = coded.size();
    std::size_t room = buffer.size();
    const BrotliDecoderResult result = BrotliDecoderDecompressStream(state_, &left, &in, &room, &out, nullptr);
    coded.remove_prefix(coded.size() - left);
    const bool goes_on_after_end = result == BROTLI_DECODER_RESULT_SUCCESS && left > 0;
    if (result == BROTLI_DECODER_RESULT_ERROR || goes_on_after_end) return std::nullopt;
    return buffer.size() - room;
  }

 private:
  BrotliDecoderState* state_ = BrotliDecoderCreateInstance(nullptr, nullptr, nullptr);
};

}  // namespace

std::unique_ptr<Decoder> Decoder::for_coding(std::string_view name) {
  if (name == "gzip" || name == "x-gzip" || name == "deflate") return std::make_unique<ZlibDecoder>();
  if (name == "br") return std::make_unique<BrotliDecoder>();
  return nullptr;
}

}  // namespace srt
