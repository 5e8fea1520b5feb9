#pragma once

#include <functional>

#include "control/launcher_messages.hpp"
#include "proxy/io/task.hpp"
#include "proxy/tenancy/configuration.hpp"

namespace srt {

// One command, as its connections know it: what governs them, its secrets, and who hears of its violations. It belongs
// to one worker, and outlives its clients.
class Sandbox {
 public:
  using Listener = std::function<void(const Violation&)>;

  // A launcher with a `user` has come to a shared proxy, and can only narrow the policy of that user's workload. One
  // with none has started this proxy, and brings the whole policy.
  [[nodiscard]] static Result<std::unique_ptr<Sandbox>> create(control::Attach message,
                                                               std::optional<std::uint32_t> user,
                                                               const Configuration& configuration,
                                                               std::vector<std::string>& warnings);

  [[nodiscard]] static Result<std::shared_ptr<Workload>> workload_of(std::optional<std::uint32_t> user,
                                                                     const Configuration& configuration);

  // From its launcher. Open tunnels stay open.
  [[nodiscard]] Result<> update(json::Value document);
  // The same for its workload's policy, which the embedding program has just replaced.
  [[nodiscard]] Result<> follow_update(const Sigv4Settings& sigv4);
  // After a reload, or a change by the admin API. Fails if the new settings would not put it under the workload that it
  // has.
  [[nodiscard]] Result<> follow(const Configuration& configuration);

  [[nodiscard]] const std::shared_ptr<Workload>& workload() const { return workload_; }
  [[nodiscard]] Vault* vault() const { return vault_.get(); }  // Null if its launcher brought no secrets.
  [[nodiscard]] const std::string& command_id() const { return command_id_; }
  [[nodiscard]] std::optional<std::uint32_t> user() const { return user_; }
  [[nodiscard]] Quota& open_questions() { return open_questions_; }

  void on_violation(Listener listener) { listener_ = std::move(listener); }
  void report(const Violation& violation) const { listener_(violation); }

  [[nodiscard]] bool launcher_answers(Question::Kind kind) const {
    return ask_launcher && kind == Question::Kind::host;
  }
  std::function<Task<control::Answer>(control::Ask)> ask_launcher;      // Only under --ask.
  std::function<std::optional<std::string>(const IpAddress&)> name_at;  // To which its DNS gave that address.

 private:
  Sandbox() = default;

  [[nodiscard]] Result<Settings> read(json::Value document) const;
  [[nodiscard]] Result<> allow_secrets() const;
  [[nodiscard]] Result<> keep_secrets(const Settings& settings, Secrets secrets, std::vector<std::string>& warnings);
  [[nodiscard]] Result<> rule_alone(NetworkSettings network);
  [[nodiscard]] Result<> derive_workload(std::vector<std::string>& warnings);
  [[nodiscard]] Result<> derive_policy();

  std::string command_id_;
  std::optional<std::uint32_t> user_;
  bool inherits_ = false;
  std::shared_ptr<Workload> operators_;
  std::optional<NetworkSettings> narrowing_;
  std::shared_ptr<certs::Authority> own_authority_;
  std::shared_ptr<Workload> workload_;
  std::unique_ptr<Vault> vault_;
  Quota open_questions_;
  Listener listener_;
};

}  // namespace srt
