#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "policy/settings/load.hpp"

namespace srt::launcher {

// Turns the bytes of --control-fd into settings. Each line stands alone, so only the latest valid one matters.
class UpdateReader {
 public:
  explicit UpdateReader(Tls tls = Tls::as_settings_say) : tls_(tls) {}

  void feed(std::string_view bytes);
  void finish();  // A last line needs no newline.

  [[nodiscard]] std::optional<json::Value> take_update() { return std::exchange(latest_, std::nullopt); }
  // These never quote a line, which may hold secrets.
  [[nodiscard]] std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }
  [[nodiscard]] bool saw_a_line() const { return lines_ > 0; }

 private:
  void end_line();
  void notice(std::string_view problem);

  Tls tls_;
  std::string line_;
  bool too_long_ = false;
  std::uint64_t lines_ = 0;
  std::optional<json::Value> latest_;
  std::vector<std::string> notices_;
};

}  // namespace srt::launcher
