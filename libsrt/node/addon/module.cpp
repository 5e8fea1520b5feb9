// The library's objects, as native.ts declares them.
#include "libsrt/node/addon/callbacks.hpp"
#include "libsrt/node/addon/search_path.hpp"

namespace srt::node {
namespace {

using Clock = std::chrono::system_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

// Work that ends by itself, and that the process should wait for.
class AsyncCall final : public Napi::AsyncWorker {
 public:
  using Result = std::function<Napi::Value(Napi::Env)>;

  static Napi::Promise start(Napi::Env env, std::function<Result()> work) {
    auto* call = new AsyncCall(env, std::move(work));  // It deletes itself.
    call->Queue();
    return call->outcome_.Promise();
  }

 private:
  AsyncCall(Napi::Env env, std::function<Result()> work) : AsyncWorker(env), outcome_(env), work_(std::move(work)) {}

  void Execute() override { result_ = work_(); }
  void OnOK() override { outcome_.Resolve(result_(Env())); }
  void OnError(const Napi::Error& error) override { outcome_.Reject(error.Value()); }

  Napi::Promise::Deferred outcome_;
  std::function<Result()> work_;
  Result result_;
};

Napi::Array value_of(Napi::Env env, const SandboxViolationStore::List& list) {
  return array_of(env, list, [&](const SandboxViolation& violation) {
    Napi::Object object = Napi::Object::New(env);
    object["line"] = violation.line;
    if (!violation.command.empty()) object["command"] = violation.command;
    if (!violation.key.empty()) object["encodedCommand"] = violation.encoded_command;
    object["timestamp"] = Napi::Date::New(env, Milliseconds(violation.timestamp.time_since_epoch()).count());
    return object;
  });
}

Napi::Object value_of(Napi::Env env, const SandboxViolationStore& viewed) {
  const auto store = std::make_shared<SandboxViolationStore>(viewed);
  const auto subscription = std::make_shared<Subscription>();
  Napi::Object object = Napi::Object::New(env);
  define(object, "latest", [=](Arguments) { return value_of(env, store->latest()); });
  define(object, "ofCommand", [=](Arguments given) { return value_of(env, store->of_command(text_of(given[0]))); });
  define(object, "total", [=](Arguments) { return Napi::Value::From(env, store->total()); });
  define(object, "clear", [=](Arguments) { store->clear(); });
  define(object, "add", [=](Arguments given) {
    const std::chrono::milliseconds time(given[3].As<Napi::Number>().Int64Value());
    store->add({.line = text_of(given[0]),
                .key = text_of(given[1]),
                .command = text_of(given[2]),
                .timestamp = Clock::time_point(time)});
  });
  define(object, "watch", [=](Arguments given) {
    *subscription = store->subscribe([inbox = Inbox::open(given[0].As<Napi::Function>())](const auto& /*list*/) {
      inbox->post([](Napi::Env, Napi::Function wake) { wake.Call({}); });
    });
  });
  define(object, "unwatch", [=](Arguments) { *subscription = {}; });
  return object;
}

Napi::Object value_of(Napi::Env env, const DependencyReport& report) {
  Napi::Object object = Napi::Object::New(env);
  object["errors"] = array_of(env, report.errors);
  object["warnings"] = array_of(env, report.warnings);
  return object;
}

Napi::Object value_of(Napi::Env env, SandboxedCommand command) {
  command.end_with_this_process();
  Napi::Object object = Napi::Object::New(env);
  object["argv"] = array_of(env, command.argv());
  object["line"] = command.shell_line();
  object["warnings"] = array_of(env, command.warnings());
  define(object, "release",
         [kept = std::make_shared<std::optional<SandboxedCommand>>(std::move(command))](Arguments) { kept->reset(); });
  return object;
}

SandboxConfig config_in(const Napi::Value& value) { return SandboxConfig::from_json(text_of(value)); }

void define_life_cycle(Napi::Object object, const std::shared_ptr<SandboxManager>& manager) {
  const Napi::Env env = object.Env();
  define(object, "initialize", [=](Arguments given) {
    const auto monitor = given[1].As<Napi::Boolean>() ? Monitor::network_and_writes : Monitor::network;
    const std::chrono::milliseconds time_to_answer(given[4].As<Napi::Number>().Int64Value());
    Callbacks callbacks = callbacks_for(texts_of(given[2]), Inbox::open(given[3].As<Napi::Function>()), time_to_answer);
    return array_of(env, manager->initialize(config_in(given[0]), std::move(callbacks), monitor));
  });
  define(object, "update", [=](Arguments given) { return array_of(env, manager->update_config(config_in(given[0]))); });
  define(object, "isAlive", [=](Arguments) { return Napi::Value::From(env, manager->is_proxy_running()); });
  define(object, "resetSync", [=](Arguments) { manager->reset(); });
  define(object, "reset", [=](Arguments) {
    return AsyncCall::start(env, [=] {
      manager->reset();
      return [](Napi::Env later) { return later.Undefined(); };
    });
  });
  define(object, "checkSync", [=](Arguments) { return value_of(env, manager->check_dependencies()); });
  define(object, "check", [=](Arguments) {
    return AsyncCall::start(env, [=] {
      return [report = manager->check_dependencies()](Napi::Env later) { return value_of(later, report); };
    });
  });
}

Napi::Object create_manager(Arguments arguments) {
  const Napi::Env env = arguments.Env();
  const auto manager = std::make_shared<SandboxManager>(SandboxPrograms{text_of(arguments[0])});
  Napi::Object object = Napi::Object::New(env);
  define_life_cycle(object, manager);
  define(object, "wrap", [=](Arguments given) {
    const auto option = [&](const char* name) { return text_of(given[1].As<Napi::Object>().Get(name)); };
    return value_of(env, manager->wrap(text_of(given[0]), {option("id"), option("text"), option("overrides"),
                                                           option("directory"), option("shell")}));
  });
  define(object, "register",
         [=](Arguments given) { manager->register_allowed_domains(text_of(given[0]), texts_of(given[1])); });
  define(object, "unregister", [=](Arguments given) { manager->unregister_allowed_domains(text_of(given[0])); });
  define(object, "annotation",
         [=](Arguments given) { return Napi::Value::From(env, manager->annotate_stderr(text_of(given[0]), "")); });
  define(object, "ineffectivePatterns", [=](Arguments) { return array_of(env, manager->ineffective_patterns()); });
  object["store"] = value_of(env, manager->violations());
  return object;
}

Napi::Object define_module(Napi::Env env, Napi::Object exports) {
  define(exports, "createManager", create_manager);
  define(exports, "createStore", [=](Arguments) { return value_of(env, SandboxViolationStore()); });
  define(exports, "validate", [=](Arguments given) { return array_of(env, config_in(given[0]).warnings()); });
  define(exports, "isSupportedPlatform",
         [=](Arguments) { return Napi::Value::From(env, SandboxManager::is_supported_platform()); });
  define(exports, "findProgram",
         [=](Arguments given) { return Napi::Value::From(env, find_program(text_of(given[0]), text_of(given[1]))); });
  return exports;
}

}  // namespace

NODE_API_MODULE(srt, define_module)

}  // namespace srt::node
