#pragma once

#include <thread>

#include "libsrt/node/addon/values.hpp"

namespace srt::node {

// Carries work from any thread to JavaScript's, with one function of the package at hand. Nobody waits for it, and it
// keeps no process alive.
class Inbox : public std::enable_shared_from_this<Inbox> {
 public:
  using Job = std::function<void(Napi::Env, Napi::Function)>;

  [[nodiscard]] static std::shared_ptr<Inbox> open(const Napi::Function& receiver);
  Inbox() = default;
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox();

  void post(Job job);  // It is dropped if the environment has ended.

  // Runs `wait` on a thread of its own, since it may take hours, and resolves to what `convert` makes of its result.
  [[nodiscard]] Napi::Promise await(Napi::Env env, const auto& wait, auto convert) {
    const auto outcome = Napi::Promise::Deferred::New(env);
    std::thread([=, self = shared_from_this()] {
      self->post([=, result = wait()](Napi::Env later, Napi::Function) { outcome.Resolve(convert(later, result)); });
    }).detach();
    return outcome.Promise();
  }

 private:
  struct Link;

  std::shared_ptr<Link> link_;
};

}  // namespace srt::node
