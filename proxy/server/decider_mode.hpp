#pragma once

#include "proxy/request/decider_link.hpp"
#include "proxy/server/decider_process.hpp"
#include "proxy/server/options.hpp"
#include "proxy/tenancy/compiler.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {

// Turns the flags of a decider, and its hello, into what the settings are compiled with.
class DeciderMode {
 public:
  // What the flags add to each version of the settings.
  struct Amendments {
    [[nodiscard]] Result<> apply_to(Settings& settings) const;

    std::vector<std::string> stripped_headers;
    bool has_authority = false;
    bool has_parent = false;
    bool http2 = false;
  };

  // Checks all that can be checked, and only then sends our hello.
  [[nodiscard]] static Result<std::unique_ptr<DeciderMode>> start(Loop& loop, Metrics& metrics, const Options& options,
                                                                  Settings& settings, Surroundings& surroundings);
  ~DeciderMode();

  // Waits for the decider's hello. With a settings file both must allow, and with none its lists go into `settings`.
  Task<Result<>> await_hello(Settings& settings);

  [[nodiscard]] DeciderLink& link() { return *link_; }
  [[nodiscard]] const std::shared_ptr<TokenFile>& parent_token() const { return parent_token_; }
  [[nodiscard]] const Amendments& amendments() const { return amendments_; }

 private:
  explicit DeciderMode(const Options& options);

  [[nodiscard]] Result<> choose_parent(const Options& options, Surroundings& surroundings);
  [[nodiscard]] Result<> open_link(Loop& loop, Metrics& metrics, const Options& options);

  bool has_file_;
  Amendments amendments_;
  std::shared_ptr<Decider> decider_ = std::make_shared<Decider>(Dialect::for_decider());
  std::shared_ptr<TokenFile> parent_token_;
  std::unique_ptr<DeciderProcess> process_;
  std::shared_ptr<DeciderLink> link_;
};

}  // namespace srt
