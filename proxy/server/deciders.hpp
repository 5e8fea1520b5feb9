#pragma once

#include "proxy/record/log.hpp"
#include "proxy/request/decider_link.hpp"
#include "proxy/server/spawner.hpp"
#include "proxy/tenancy/decider.hpp"

namespace srt {

// Keeps the deciders of workloads running, or connected, for as long as one names them. It belongs to the main loop.
class Deciders {
 public:
  Deciders(Loop& loop, Log& log, Metrics& metrics, Spawner& spawner)
      : loop_(loop), log_(log), metrics_(metrics), spawner_(spawner) {}

  // Takes on those that are new, and gives them a few seconds for their hellos.
  Task<> start(std::vector<std::shared_ptr<Decider>> deciders);

 private:
  // One decider, from when it is first named until it no longer is.
  struct Kept {
    std::weak_ptr<Decider> decider;
    DeciderSettings settings;
    std::shared_ptr<void> first_try;  // Whoever started it waits for this to go.
    bool is_down = false;
  };

  Task<> keep(Kept kept);
  Task<> keep_trying(Kept& kept);
  Task<std::string> run_once(Kept& kept);
  Task<> until_unwanted(const Kept& kept);
  void set_down(Kept& kept, bool is_down);

  Loop& loop_;
  Log& log_;
  Metrics& metrics_;
  Spawner& spawner_;
  Event tried_;
  JobSet keepers_{loop_};
};

}  // namespace srt
