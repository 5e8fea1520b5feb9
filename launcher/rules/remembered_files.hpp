#pragma once

#include <string>
#include <unordered_map>

#include "launcher/rules/files.hpp"

namespace srt::launcher {

// Entries share their ancestors, so this asks the host about each path only once.
class RememberedFiles : public Files {
 public:
  explicit RememberedFiles(const Files& host) : host_(host) {}

  [[nodiscard]] Kind kind(const std::string& path) const override { return recall(kinds_, &Files::kind, path); }
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    return recall(targets_, &Files::link_target, path);
  }
  [[nodiscard]] std::optional<std::vector<DirectoryEntry>> list(const std::string& directory) const override {
    return host_.list(directory);
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override {
    return host_.read(path, limit);
  }
  [[nodiscard]] Permission may_write(const std::string& path) const override {
    return recall(permissions_, &Files::may_write, path);
  }
  [[nodiscard]] bool is_callers(const std::string& path) const override { return host_.is_callers(path); }
  [[nodiscard]] bool is_character_device(const std::string& path) const override {
    return host_.is_character_device(path);
  }

 private:
  template <class Answer>
  using Answers = std::unordered_map<std::string, Answer>;

  template <class Answer>
  Answer recall(Answers<Answer>& answers, Answer (Files::*ask)(const std::string&) const,
                const std::string& path) const {
    const auto [answer, is_new] = answers.try_emplace(path);
    if (is_new) answer->second = (host_.*ask)(path);
    return answer->second;
  }

  const Files& host_;
  mutable Answers<Kind> kinds_;
  mutable Answers<std::optional<std::string>> targets_;
  mutable Answers<Permission> permissions_;
};

}  // namespace srt::launcher
