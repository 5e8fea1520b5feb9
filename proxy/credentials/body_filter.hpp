#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "policy/credentials/replacer.hpp"
#include "proxy/credentials/grpc_messages.hpp"

namespace srt {

// Dictionaries applied one after the other, to a body or to a header's value. With none, it costs nothing.
class BodyFilter {
 public:
  // A short stand-in for a long secret could otherwise blow one read up without bound.
  static constexpr std::size_t max_growth = 16 * mib;

  void add(const std::shared_ptr<const Dictionary>& dictionary);  // Null adds nothing.
  void append(BodyFilter later);
  // From now on nothing is held back at the end of a message, since the peer may answer it before another comes.
  void follow_grpc_messages() { messages_.emplace(); }
  void clear() { *this = {}; }

  [[nodiscard]] bool empty() const { return stages_.empty(); }
  [[nodiscard]] bool keeps_length() const { return keeps_length_; }

  // What can be passed on so far, valid until the next call. Empty if it grew or cost too much, or changed the length
  // of a gRPC message. After `last`, the filter is ready for another text.
  [[nodiscard]] std::optional<std::string_view> pass(std::string_view bytes, bool last);

 private:
  std::vector<Replacer> stages_;
  std::string output_;
  std::optional<GrpcMessages> messages_;
  std::int64_t surplus_ = 0;  // Bytes passed on, less those taken in.
  bool keeps_length_ = true;
};

}  // namespace srt
