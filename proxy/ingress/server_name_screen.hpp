#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "proxy/tls/client_hello.hpp"

namespace srt {

// Holds back a TLS hello in an opaque tunnel until its server name is known, so that an allowed name on a shared
// front end cannot carry traffic for another. A server may ask for a second hello and heed the name in that, so the
// screen follows the client's records until the server has shown that it does not.
class ServerNameScreen {
 public:
  // It is given no name for a hello that is malformed.
  using Judge = std::function<bool(std::optional<std::string_view> name)>;
  explicit ServerNameScreen(Judge judge) : judge_(std::move(judge)) {}

  // Appends to `passed` what may go on. False if the tunnel is to be closed.
  [[nodiscard]] bool inspect(std::string_view bytes, std::string& passed);
  void note_answer(std::string_view bytes);

  // Nothing is held, and nothing more needs to be shown.
  [[nodiscard]] bool done() const { return !hello_ && !hello_may_follow_; }
  [[nodiscard]] std::string_view held() const { return hello_ ? hello_->bytes_fed() : std::string_view(); }

 private:
  void begin_record(char type);
  [[nodiscard]] std::string_view take_from_record(std::string_view& bytes);
  [[nodiscard]] bool accepts(tls::HelloReader::Finding finding);

  Judge judge_;
  std::unique_ptr<tls::HelloReader> hello_;  // While one is being read.
  std::string record_header_;
  std::size_t record_left_ = 0;
  std::string answer_;  // The start of what the server has sent.
  bool is_opening_ = true;
  bool hello_may_follow_ = true;
};

}  // namespace srt
