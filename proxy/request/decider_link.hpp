#pragma once

#include <atomic>
#include <memory>
#include <unordered_map>

#include "decider/link.hpp"
#include "proxy/io/descriptor.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/protocol/http/channel.hpp"
#include "proxy/record/metrics.hpp"

namespace srt {

// Drives the decider protocol over a pair of descriptors, on the main loop. Workers reach it through Consultation.
class DeciderLink {
 public:
  // Whichever thread lets go of it last, it is destroyed on `loop`.
  [[nodiscard]] static std::shared_ptr<DeciderLink> open(Loop& loop, Metrics& metrics, Fd input, Fd output);

  Task<Result<decider::Hello>> hello();
  // Finishes when the link has died, and says why.
  Task<std::string> death();
  // Refuses every request that is undecided, or yet to be asked about.
  void close(std::string why);
  // Also lets the decider know, by closing the descriptors.
  void hang_up();

 private:
  friend class Consultation;

  // One request's dealings with the decider. Each thread keeps to its own members.
  struct Case {
    Loop& worker;
    std::vector<decider::Verdict> verdicts;  // The worker's.
    Event verdict_arrived;                   // The worker's.
    decider::Link::Id id = 0;                // The link's.
    Stopwatch since_asked;                   // The link's.
  };

  DeciderLink(Loop& loop, Metrics& metrics, Fd input, Fd output);

  void ask(const std::shared_ptr<Case>& asked, const decider::Question& question);
  void show_body(Case& asked, std::string_view data, bool cut);
  void give_up(const Case& asked);

  Task<> run();
  [[nodiscard]] Result<> receive();
  [[nodiscard]] Result<> deliver_events();
  [[nodiscard]] Result<> send();
  void rule(decider::Ruling ruling);
  void tell(std::shared_ptr<Case> asked, decider::Verdict verdict);

  Loop& loop_;
  Metrics& metrics_;
  Descriptor input_;
  Descriptor output_;
  decider::Link protocol_;
  std::optional<decider::Hello> hello_;
  std::unordered_map<decider::Link::Id, std::shared_ptr<Case>> undecided_;
  std::atomic<bool> closed_ = false;
  std::string why_closed_;
  Event more_to_send_;
  Event state_changed_;
  Job<> runner_;
};

// A worker's handle on one question. Whatever becomes of the link, every question gets a last verdict.
class Consultation {
 public:
  Consultation(DeciderLink& link, Loop& worker, decider::Question question);
  Consultation(const Consultation&) = delete;
  Consultation& operator=(const Consultation&) = delete;
  ~Consultation();

  [[nodiscard]] bool has_verdict() const { return !case_->verdicts.empty(); }
  [[nodiscard]] Event& verdict_arrived() { return case_->verdict_arrived; }
  Task<std::optional<decider::Verdict>> next_verdict(http::Channel& client);  // Nothing if the client leaves first.

  void show_body(std::string data, bool cut);

 private:
  void tell_link(std::move_only_function<void()> function);

  DeciderLink& link_;
  std::shared_ptr<DeciderLink::Case> case_;
  bool decided_ = false;
};

}  // namespace srt
