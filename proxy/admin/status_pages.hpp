#pragma once

#include <functional>
#include <list>

#include "proxy/protocol/http/connection.hpp"
#include "proxy/record/metrics.hpp"

namespace srt {

// Answers one request on each connection, for /metrics, /healthz or /readyz. Neither a scrape nor a client that says
// nothing holds up a probe, or the loop.
class StatusPages {
 public:
  using Renderer = std::move_only_function<std::string()>;  // It runs on a thread of its own.

  StatusPages(Loop& loop, Metrics& metrics, std::function<Renderer()> prepare, const bool& ready)
      : loop_(loop), metrics_(metrics), prepare_(std::move(prepare)), ready_(ready) {}

  // If there is no room, it closes the oldest connection that has not asked, or else the oldest.
  void serve(std::unique_ptr<Stream> client);

 private:
  using Text = std::shared_ptr<const std::string>;

  struct Visit {
    bool has_asked = false;
    std::optional<Job<>> job;
  };

  Task<> attend(std::unique_ptr<Stream> client, Visit& visit);
  Task<> converse(http::Connection& connection, Visit& visit);
  Task<Text> metrics_text();
  Task<> render(std::shared_ptr<std::string> text);

  Loop& loop_;
  Metrics& metrics_;
  std::function<Renderer()> prepare_;
  const bool& ready_;
  Event finished_;
  std::weak_ptr<std::string> being_rendered_;  // Scrapes that overlap share it.
  JobSet rendering_{loop_};
  std::list<Visit> visits_;
};

}  // namespace srt
