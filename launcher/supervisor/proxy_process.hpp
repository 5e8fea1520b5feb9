#pragma once

#include <optional>

#include "launcher/plan/plan.hpp"
#include "launcher/supervisor/proxy_link.hpp"
#include "launcher/supervisor/report_writer.hpp"

namespace srt::launcher {

// An srt-proxy of our own. What it says goes to `errors`.
class ProxyProcess {
 public:
  // It inherits `kept`, if that is a descriptor.
  ProxyProcess(const ProxyPlan& plan, bool debug, int kept, ReportWriter& errors)
      : plan_(plan), debug_(debug), kept_(kept), errors_(errors) {}
  ProxyProcess(const ProxyProcess&) = delete;
  ProxyProcess& operator=(const ProxyProcess&) = delete;
  ~ProxyProcess() { stop(); }

  [[nodiscard]] Result<ProxyLink> start();
  void stop();

  [[nodiscard]] pollfd interest() const { return {messages_.get(), POLLIN}; }
  bool copy_available_messages();  // Returns whether there may be more later.
  // A proxy that gives up closes the channel before it says why, so this waits a little.
  void copy_last_messages();

 private:
  [[noreturn]] void execute(int channel, int messages) const;

  const ProxyPlan& plan_;
  bool debug_;
  int kept_;
  ReportWriter& errors_;
  Fd messages_;  // Its stderr.
  std::optional<Child> child_;
};

}  // namespace srt::launcher
