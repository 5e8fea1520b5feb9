#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "launcher/plan/plan.hpp"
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

// Whether the command can change what is at `path`, or could before a rule was put on just that name.
[[nodiscard]] bool lies_in_writable_tree(const FilePlan& plan, std::string_view path);

// The path by which the proxy may dial a socket that an update names. The command is already running, so there is none
// if it could have put something there.
[[nodiscard]] Result<std::string> vet_late_socket(std::string_view text, const Plan& plan, const Files& files);

}  // namespace srt::launcher
