// Lends the library to the tests. Each line of input is a call in JSON, and runs in a thread of its own. Each line of
// output is the outcome of a call, or an event.
#include <srt/srt.hpp>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "base/base64.hpp"
#include "base/fd.hpp"
#include "base/json.hpp"

namespace {

using srt::json::Array;
using srt::json::Object;
using srt::json::Value;

std::string text(const Value& call, std::string_view key) {
  return call.find(key) != nullptr ? *call.find(key)->get<std::string>() : "";
}

std::vector<std::string> texts(const Value& call, std::string_view key) {
  std::vector<std::string> all;
  for (const Value& item : *call.find(key)->get<Array>()) all.push_back(*item.get<std::string>());
  return all;
}

Array array_of(const std::vector<std::string>& items) { return {items.begin(), items.end()}; }

Array array_of(const srt::SandboxViolationStore::List& list) {
  Array all;
  for (const auto& each : list) {
    all.emplace_back(Object{{"line", each.line},
                            {"kind", each.kind},
                            {"key", each.key},
                            {"encoded", each.encoded_command},
                            {"command", each.command},
                            {"time", std::chrono::system_clock::to_time_t(each.timestamp)}});
  }
  return all;
}

Object fields_of(const char* event, const srt::HostQuestion& question, const srt::HttpRequest& request = {}) {
  Object headers;
  for (const auto& [name, value] : request.headers) headers.push_back({name, value});
  return {{"event", event},        {"id", question.command_id}, {"command", question.command}, {"host", question.host},
          {"port", question.port}, {"method", request.method},  {"url", request.url},          {"headers", headers}};
}

srt::SandboxConfig config_in(const Value& call) {
  if (call.find("file") != nullptr) return srt::SandboxConfig::from_file(text(call, "file"));
  if (call.find("yaml") != nullptr) return srt::SandboxConfig::from_yaml(text(call, "yaml"));
  return srt::SandboxConfig::from_json(text(call, "json"));
}

// Objects that the tests know by name.
template <class T>
class Shelf {
 public:
  void put(const std::string& name, std::shared_ptr<T> item) {
    const std::lock_guard lock(mutex_);
    items_[name].swap(item);
    stocked_.notify_all();
  }

  std::shared_ptr<T> get(const std::string& name) {
    std::unique_lock lock(mutex_);
    stocked_.wait(lock, [&] { return items_.contains(name); });
    return items_[name];
  }

 private:
  std::mutex mutex_;
  std::condition_variable stocked_;
  std::map<std::string, std::shared_ptr<T>> items_;
};

class Driver {
 public:
  void serve(const Value& call) {
    Object outcome{{"serial", *call.find("serial")}};
    try {
      outcome.push_back({"value", perform(call)});
    } catch (const srt::SandboxError& error) {
      outcome.push_back({"error", Array{std::to_underlying(error.code()), error.what()}});
    }
    emit(outcome);
  }

 private:
  void emit(const Object& message) {
    const std::lock_guard lock(output_);
    std::ignore = srt::write_all(STDOUT_FILENO, srt::json::to_text(message) + '\n');
  }

  // Blocks until the test gives the callback something to do: a call to perform, or `throw`.
  template <class Reply>
  void relay(Object question, Shelf<Reply>& replies, Reply reply) {
    const std::string name = std::to_string(++questions_);
    replies.put(name, std::make_shared<Reply>(std::move(reply)));
    question.push_back({"name", name});
    emit(question);
    const Value errand = *errands_.get(name);
    if (text(errand, "do") == "throw") throw std::runtime_error("as the test wished");
    serve(errand);
  }

  srt::Callbacks callbacks_in(const Value& call) {
    srt::Callbacks callbacks;
    const auto wants = [kinds = texts(call, "callbacks")](const char* kind) { return std::ranges::count(kinds, kind); };
    if (wants("host")) {
      callbacks.ask_host = [this](auto& q, auto reply) { relay(fields_of("host", q), replies_, std::move(reply)); };
    }
    if (wants("rule")) {
      callbacks.ask_rule = [this](const srt::RuleQuestion& q, srt::Reply reply) {
        Object fields = fields_of("rule", q, q.request.value_or(srt::HttpRequest()));
        fields.insert(fields.end(), {{"rule", q.rule}, {"reason", q.reason}, {"yesLasts", q.yes_lasts}});
        relay(fields, replies_, std::move(reply));
      };
    }
    if (wants("condition")) {
      callbacks.check_condition = [this](const srt::ConditionQuestion& q, srt::ConditionReply reply) {
        Object fields = fields_of("condition", q, q.request);
        fields.push_back({"when", q.when});
        relay(fields, conditions_, std::move(reply));
      };
    }
    if (wants("request")) {
      callbacks.filter_request = [this](const srt::RequestQuestion& q, srt::Reply reply) {
        relay(fields_of("request", q, q.request), replies_, std::move(reply));
      };
    }
    callbacks.proxy_failed = [this](const std::string& why) { emit({{"event", "failed"}, {"why", why}}); };
    return callbacks;
  }

  Value perform(const Value& call) {
    const std::string verb = text(call, "do");
    const std::string name = text(call, "name");
    if (call.find("manager") != nullptr) return manage(*managers_.get(text(call, "manager")), verb, name, call);
    if (verb == "create") {
      const srt::SandboxPrograms programs{text(call, "launcher"), text(call, "proxy")};
      managers_.put(name, std::make_shared<srt::SandboxManager>(programs));
    }
    if (verb == "destroy") managers_.put(name, nullptr);
    if (verb == "release") commands_.put(name, nullptr);
    if (verb == "unsubscribe") subscriptions_.put(name, nullptr);
    if (verb == "instruct") errands_.put(name, std::make_shared<Value>(*call.find("errand")));
    if (verb == "allow") replies_.get(name)->allow();
    if (verb == "deny") replies_.get(name)->deny(text(call, "reason"));
    if (verb == "drop") replies_.put(name, nullptr);
    if (verb == "is_open") return replies_.get(name)->is_open();
    if (verb == "judge") conditions_.get(name)->answer(*call.find("holds")->get<bool>());
    if (verb == "drop_condition") conditions_.put(name, nullptr);
    if (verb == "is_supported") return srt::SandboxManager::is_supported_platform();
    if (verb == "ignore_children") std::signal(SIGCHLD, SIG_IGN);
    return {};
  }

  Value manage(srt::SandboxManager& manager, const std::string& verb, const std::string& name, const Value& call) {
    const std::string id = text(call, "id");
    if (verb == "initialize") {
      const auto monitor = call.find("writes") != nullptr ? srt::Monitor::network_and_writes : srt::Monitor::network;
      return array_of(manager.initialize(config_in(call), callbacks_in(call), monitor));
    }
    if (verb == "update") return array_of(manager.update_config(config_in(call)));
    if (verb == "config") return manager.config() ? Value(manager.config()->json()) : Value();
    if (verb == "is_enabled") return manager.is_sandboxing_enabled();
    if (verb == "wrap") return wrap(manager, name, call);
    if (verb == "annotate") return manager.annotate_stderr(id, text(call, "text"));
    if (verb == "violations") return array_of(manager.violations().of_command(id));
    if (verb == "latest") return array_of(manager.violations().latest(*call.find("count")->integer()));
    if (verb == "counts") return Array{manager.violations().total(), manager.violations().lost()};
    if (verb == "rules") return rules_of(manager);
    if (verb == "check") {
      const auto report = manager.check_dependencies();
      return Object{{"errors", array_of(report.errors)}, {"warnings", array_of(report.warnings)}};
    }
    if (verb == "reset") manager.reset();
    if (verb == "clear") manager.violations().clear();
    if (verb == "register") manager.register_allowed_domains(id, texts(call, "domains"));
    if (verb == "unregister") manager.unregister_allowed_domains(id);
    if (verb == "subscribe") subscribe(manager.violations(), name, call.find("blocks") != nullptr);
    return {};
  }

  // Whatever need not be UTF-8 travels in base64.
  Value wrap(srt::SandboxManager& manager, const std::string& name, const Value& call) {
    srt::CommandOptions options{text(call, "id"), text(call, "text"), text(call, "overrides"), text(call, "directory")};
    if (call.find("shell") != nullptr) options.shell = text(call, "shell");
    const auto command =
        std::make_shared<srt::SandboxedCommand>(manager.wrap(*srt::base64::decode(text(call, "command")), options));
    commands_.put(name, command);
    Array argv;
    for (const std::string& word : command->argv()) argv.emplace_back(srt::base64::encode(word));
    return Object{{"argv", argv},
                  {"line", srt::base64::encode(command->shell_line())},
                  {"environment", array_of(command->environment())},
                  {"warnings", array_of(command->warnings())}};
  }

  static Value rules_of(const srt::SandboxManager& manager) {
    Object files;
    for (const srt::FileRule& rule : manager.file_rules())
      files.push_back({rule.path, std::to_underlying(rule.access)});
    return Object{{"files", files},
                  {"allowed", array_of(manager.network_rules().allowed_domains)},
                  {"denied", array_of(manager.network_rules().denied_domains)},
                  {"ineffective", array_of(manager.ineffective_patterns())}};
  }

  void subscribe(srt::SandboxViolationStore store, const std::string& name, bool blocks) {
    const auto listener = [=, this](const srt::SandboxViolationStore::List& list) {
      emit({{"event", "list"}, {"list", array_of(list)}, {"total", store.total()}});
      if (blocks && !list.empty()) serve(*errands_.get(name));
    };
    subscriptions_.put(name, std::make_shared<srt::Subscription>(store.subscribe(listener)));
  }

  std::mutex output_;
  std::atomic<int> questions_ = 0;
  Shelf<srt::SandboxManager> managers_;
  Shelf<srt::SandboxedCommand> commands_;
  Shelf<srt::Subscription> subscriptions_;
  Shelf<srt::Reply> replies_;
  Shelf<srt::ConditionReply> conditions_;
  Shelf<Value> errands_;
};

}  // namespace

int main() {
  Driver driver;
  for (std::string line; std::getline(std::cin, line);) {
    std::thread([&driver, line] { driver.serve(*srt::json::parse(line)); }).detach();
  }
  _exit(0);  // Callbacks may still be blocked.
}
