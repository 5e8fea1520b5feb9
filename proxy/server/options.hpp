#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace srt {

struct Options {
  enum class Action : std::uint8_t { serve, show_help, show_version };

  Action action = Action::serve;
  std::optional<std::string> settings;
  std::vector<std::string> listen;
  std::vector<int> listen_fds;
  std::optional<std::string> metrics_listen;
  std::optional<std::string> audit_log;
  std::optional<std::string> control_socket;
  std::optional<std::string> admin_socket;
  bool watch = false;
  std::optional<int> attach_fd;
  std::optional<int> host_fd;
  std::optional<int> workers;
  bool listen_any_interface = false;
  bool debug = false;
  std::optional<int> lifeline_fd;
  std::vector<std::string> upstream_cas;

  std::optional<int> decider_fd;
  std::optional<int> decider_in;
  std::optional<int> decider_out;
  std::optional<std::string> decider_command;
  std::optional<int> ca_fd;
  std::vector<std::string> stripped_headers;
  std::optional<std::string> parent_proxy;
  std::optional<std::string> parent_token_file;
  bool plaintext_header_set = false;
  bool allow_upgrades = false;
  bool http2 = false;

  [[nodiscard]] bool has_decider() const { return decider_fd || decider_in || decider_out || decider_command; }
};

// `subcommands` are only for the wording.
[[nodiscard]] Result<Options> parse_options(std::span<char*> arguments, std::span<const std::string_view> subcommands);
[[nodiscard]] std::string usage(std::span<const std::string_view> subcommands);

}  // namespace srt
