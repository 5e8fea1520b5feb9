#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <deque>
#include <filesystem>

#include "base/format.hpp"
#include "policy/settings/load.hpp"
#include "proxy/gate/gate.hpp"
#include "proxy/protocol/http/channel.hpp"
#include "proxy/record/recorder.hpp"
#include "proxy/tenancy/configuration.hpp"

namespace srt::fake {

struct BareMachine final : Machine {
  bool is_interface_address(const IpAddress& /*address*/) override { return false; }
  [[nodiscard]] std::span<const Endpoint> own_listeners() const override { return {}; }
};

// Gives its answers in turn, and after them none.
struct ScriptedEmbedder final : Embedder {
  [[nodiscard]] bool answers(Question::Kind kind) const override { return std::ranges::count(kinds, kind) > 0; }
  [[nodiscard]] bool lists(const std::string& /*command_id*/, const Destination& place) const override {
    return place.host.text() == listed;
  }
  Task<control::Answer> ask(control::Ask question, Duration /*patience*/, BodySource* /*body*/) override {
    asked.push_back(std::move(question));
    Event never;
    if (asked.size() > script.size()) co_await next(never);
    co_return script.at(asked.size() - 1);
  }

  void tell(const control::Response& /*response*/) override {}

  std::vector<Question::Kind> kinds;
  std::vector<control::Answer> script;
  std::string listed;
  std::vector<control::Ask> asked;
};

// One stream, held in memory. It has a head to give, then its pieces, and then `after`, or else its end.
struct MemoryChannel final : http::Channel {
  void expect_message(bool /*bodyless*/) override {}
  std::expected<http::Head, NoInput> read_head() override {
    if (answers_after_request && !was_ended) return std::unexpected(NoInput::blocked);
    if (!head) return std::unexpected(NoInput::ended);
    return *head;
  }
  std::expected<std::string_view, NoInput> read_body() override {
    if (pieces.empty()) return std::unexpected(*after);
    last_piece = std::move(pieces.front());
    pieces.pop_front();
    return last_piece;
  }
  Fields take_trailers() override { return {}; }
  [[nodiscard]] bool has_unread() const override { return !pieces.empty(); }
  [[nodiscard]] bool message_started() const override { return head.has_value(); }
  [[nodiscard]] bool message_complete() const override { return pieces.empty() && !after; }
  [[nodiscard]] const http::ParseError& error() const override { return parse_error; }

  void queue_head(const http::Head& sent) override { sent_head = sent; }
  void queue_body(std::string_view bytes) override { sent_body += bytes; }
  void queue_end(const Fields& /*trailers*/) override {
    was_ended = true;
    change.notify();
  }
  bool flush() override { return is_open; }
  Task<bool> drain(Duration /*patience*/) override { co_return is_open; }
  [[nodiscard]] std::size_t backlog() const override { return 0; }
  [[nodiscard]] bool can_send() const override { return is_open; }

  Event& changed() override { return change; }
  Socket& socket() override { throw std::logic_error("there is no socket"); }
  http::Connection* connection() override { return nullptr; }

  std::optional<http::Head> head;
  std::deque<std::string> pieces;
  std::optional<NoInput> after;
  bool answers_after_request = false;
  bool is_open = true;

  http::Head sent_head;
  std::string sent_body;
  bool was_ended = false;

  std::string last_piece;
  http::ParseError parse_error{"a test's"};
  Event change;
};

inline std::shared_ptr<const Configuration> configuration_of(
    std::string_view yaml, const std::shared_ptr<const Configuration>& previous = nullptr,
    std::optional<Dialect> of_decider = {}) {
  const auto loaded = parse_settings(yaml, "test.yaml", Program::proxy);
  REQUIRE_MESSAGE(loaded, loaded.error().message);
  std::vector<std::string> warnings;
  Surroundings surroundings{.defaults = Limits::for_descriptors(1024, 1), .has_admin_api = true};
  if (of_decider) {
    surroundings.decider = std::make_shared<Decider>(*of_decider);
    surroundings.decider->session.store(std::make_shared<const Decider::Session>());
  }
  return Configuration::build(loaded->settings, surroundings, previous.get(), warnings).value();
}

// A gate under some settings, one client of it, and the audit log that they write.
struct GateRig {
  explicit GateRig(std::string_view yaml, std::optional<Dialect> of_decider = {}, bool is_sandboxed = false)
      : configuration(configuration_of(yaml, nullptr, of_decider)),
        sandbox(is_sandboxed ? attach() : nullptr),
        client(1, configuration, std::nullopt, std::nullopt, sandbox.get()) {
    REQUIRE(client.admit(std::nullopt, loop->now()));
    recorder.open_connection(client);
  }
  ~GateRig() { ::unlink(audit_path.c_str()); }

  std::unique_ptr<Sandbox> attach();

  // Those fields of each line, with `-` for one that is absent. It closes the log.
  std::vector<std::string> audit_lines(std::initializer_list<std::string_view> names);

  std::string audit_path = std::filesystem::temp_directory_path() / fmt::format("srt-audit-{}", ::getpid());
  Log log{false};
  std::unique_ptr<AuditLog> audit = AuditLog::open(audit_path, log).value();
  Recorder recorder{log, audit.get()};
  std::unique_ptr<Loop> loop = Loop::create().value();
  BareMachine machine;
  ScriptedEmbedder embedder;
  Gate gate{*loop, machine, &embedder};
  std::vector<std::string> violations;
  std::shared_ptr<const Configuration> configuration;
  std::unique_ptr<Sandbox> sandbox;
  Client client;
};

using Lines = std::vector<std::string>;

inline std::string outcome_of(const auto& judged) {
  return std::string(judged ? "allow" : name_of(judged.error().cause));
}

}  // namespace srt::fake
