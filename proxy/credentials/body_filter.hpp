#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "policy/credentials/replacer.hpp"
#include "policy/decision.hpp"
#include "proxy/credentials/grpc_messages.hpp"

namespace srt {

// Dictionaries applied one after the other, to a body or to a header's value. With none, it costs nothing.
class BodyFilter {
 public:
  // A short sentinel for a long secret could otherwise blow one read up without bound.
  static constexpr std::size_t max_growth = 16 * mib;

  // Null adds nothing. `used` gains the names of the entries that are found.
  void add(const std::shared_ptr<const Dictionary>& dictionary, CredentialNames* used = nullptr);
  // Also finds the entries where they are written with escapes, or in wrapped lines.
  void add_with_escapes(const std::shared_ptr<const Dictionary>& dictionary);
  void append(BodyFilter later);
  // From now on nothing is held back at the end of a message, since the peer may answer it before another comes.
  void follow_grpc_messages() { messages_.emplace(); }
  // From now on what is put in is cut or padded to the length of what it replaces.
  void keep_length();
  void clear() { *this = {}; }

  [[nodiscard]] bool empty() const { return stages_.empty(); }
  // Whether each entry is as long as its replacement. Another spelling of it may not be.
  [[nodiscard]] bool has_equal_lengths() const { return equal_lengths_; }
  [[nodiscard]] bool has_replaced() const { return std::ranges::any_of(stages_, &Replacer::has_replaced); }

  // As for a Replacer. The line comes out of the next pass().
  [[nodiscard]] bool holds_line() const { return std::ranges::any_of(stages_, &Replacer::holds_line); }
  void release_line() { releases_line_ = true; }

  // What can be passed on so far, valid until the next call. Empty if it grew or cost too much. After `last`, the
  // filter is ready for another text.
  [[nodiscard]] std::optional<std::string_view> pass(std::string_view bytes, bool last);

 private:
  std::vector<Replacer> stages_;
  std::string output_;
  std::optional<GrpcMessages> messages_;
  bool equal_lengths_ = true;
  bool releases_line_ = false;
};

// Stands between an origin and a client, and lets no secret through.
class StreamFilter {
 public:
  virtual ~StreamFilter() = default;

  // What may go on to the client so far, valid until the next call. After a refusal nothing more may.
  [[nodiscard]] virtual OrRefusal<std::string_view> pass(std::string_view bytes, bool last) = 0;
  // As for a BodyFilter. One whose messages have ends needs neither.
  [[nodiscard]] virtual bool holds_line() const { return false; }
  virtual void release_line() {}
};

[[nodiscard]] inline std::unexpected<Refusal> too_costly_to_hide() {
  return refuse(Cause::bad_response, "hiding the credentials in the response would take too much");
}

}  // namespace srt
