#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "launcher/linux/process.hpp"

namespace srt::launcher {

// The srt-proxy of one sandbox. We hold the listeners only until it starts, so if it dies, connections are refused.
class PrivateProxy {
 public:
  PrivateProxy(std::string program, json::Value settings, bool debug, std::vector<Fd> listeners)
      : program_(std::move(program)), settings_(std::move(settings)), debug_(debug), listeners_(std::move(listeners)) {}
  PrivateProxy(const PrivateProxy&) = delete;
  PrivateProxy& operator=(const PrivateProxy&) = delete;
  ~PrivateProxy();

  // Readable when a connection calls for start(); -1 after that.
  [[nodiscard]] int listener(std::size_t index) const { return listeners_.empty() ? -1 : listeners_[index].get(); }
  [[nodiscard]] Result<> start();

  // Waits until the program and its libraries are loaded.
  [[nodiscard]] Result<> await_loading();

  // The proxy's stderr, which copy_messages() passes on to ours; -1 when it is not running.
  [[nodiscard]] int messages() const { return messages_.get(); }
  void copy_messages();

 private:
  [[noreturn]] void execute(int channel, int messages) const;
  bool copy_available_messages();

  std::string program_;
  json::Value settings_;
  bool debug_;
  std::vector<Fd> listeners_;
  Fd channel_;
  Fd messages_;
  std::optional<Child> process_;
};

}  // namespace srt::launcher
