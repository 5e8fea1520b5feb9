#pragma once

#include <memory>
#include <optional>

#include "policy/settings/settings.hpp"
#include "proxy/gate/dialect.hpp"
#include "proxy/request/decider_link.hpp"
#include "proxy/server/decider_process.hpp"
#include "proxy/server/options.hpp"
#include "proxy/tenancy/workload.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {

// Turns the decider's flags and its hello into a link and an ordinary policy.
class DeciderMode {
 public:
  // Checks all that can be checked, and only then sends our hello. With a settings `file`, both must allow.
  [[nodiscard]] static Result<std::unique_ptr<DeciderMode>> start(Loop& loop, Metrics& metrics, const Options& options,
                                                                  const Settings* file);

  // Waits for the decider's hello.
  Task<Result<std::shared_ptr<Workload>>> workload();

  [[nodiscard]] DeciderLink& link() { return *link_; }
  [[nodiscard]] const std::shared_ptr<TokenFile>& parent_token() const { return parent_token_; }
  [[nodiscard]] const Dialect& dialect() const { return dialect_; }

 private:
  DeciderMode(const Options& options, const Settings* file);
  [[nodiscard]] Result<> load_authority(const Options& options);
  [[nodiscard]] Result<> choose_parents(const Options& options);
  [[nodiscard]] Result<> open_link(Loop& loop, Metrics& metrics, const Options& options);

  bool has_file_;
  NetworkSettings settings_;
  Dialect dialect_ = Dialect::for_decider();
  std::shared_ptr<certs::Authority> authority_;
  std::shared_ptr<const Parents> parents_;
  std::shared_ptr<TokenFile> parent_token_;
  std::unique_ptr<DeciderProcess> process_;
  std::unique_ptr<DeciderLink> link_;  // Destroyed first, which tells the process to leave.
};

}  // namespace srt
