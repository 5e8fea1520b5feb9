#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "launcher/linux/broker/live_rules.hpp"
#include "launcher/linux/broker/locator.hpp"
#include "launcher/linux/messages.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// What the broker's threads share.
struct BrokerState {
  const Plan& plan;
  Fd listener;
  Fd host_proc;
  Fd own_descriptors;           // Our /proc/self/fd.
  std::vector<FileId> streams;  // The standard ones that were given for writing.
  const HostFiles& host;
  LiveRules& rules;
  const Channel& reports;
  Channel& init;
  std::mutex init_mutex;
  // Threads that wait for a call, or have only to send their answer. The caller often runs on before they are back.
  std::atomic<int> free_threads = 1;

  // Held from before a name is resolved until its call is made. A call that takes a name away holds it alone, so for
  // any other, whatever was found stays where it was. Only the host can change that, and it is not our adversary.
  std::shared_mutex names;
};

// Answers calls, one at a time: copies the arguments, finds where they lead, asks the rules, and makes the call itself.
class Handler {
 public:
  explicit Handler(BrokerState& state) : state_(state), caller_(state.host_proc), locator_(caller_, state.host_proc) {}

  // This thread counts among the free ones again afterwards.
  void answer(const seccomp_notif& notification);

 private:
  enum class Reply : std::uint8_t {
    done,
    // The kernel makes the call, with whatever the arguments are by then. Landlock lets it change nothing of the
    // host's, but knows nothing of modes, owners and attributes.
    proceed,
    sent,  // With a descriptor.
  };
  using Outcome = OrErrno<Reply>;
  using Shared = std::shared_lock<std::shared_mutex>;
  using Alone = std::unique_lock<std::shared_mutex>;
  struct Opening;

  // In handler.cpp.
  [[nodiscard]] Outcome handle(const call::Invalid& call);
  [[nodiscard]] bool is_waiting() const;
  void count_as_free();
  [[nodiscard]] OrErrno<> adopt_umask();
  [[nodiscard]] OrErrno<Place> find(const Name& name);
  [[nodiscard]] bool is_left_to_kernel(const Place& place) const;
  [[nodiscard]] Verdict verdict_on(Change change, const Place& place);
  // The outcome, unless the call is ours to make.
  [[nodiscard]] std::optional<Outcome> settle(Verdict verdict);
  void note_made(const Place& place, const Verdict& verdict);
  void show_in_mirror(const Place& place);
  [[nodiscard]] static Outcome outcome_of(long result) { return result < 0 ? Outcome(last_errno()) : Reply::done; }

  // In handle_opens.cpp.
  [[nodiscard]] Outcome handle(const call::Open& call);
  [[nodiscard]] Outcome open_new(const Place& place, const Opening& opening);
  [[nodiscard]] Outcome open_existing(Place& place, const Opening& opening, Shared& lock);
  [[nodiscard]] Outcome open_unnamed(Place& place, const Opening& opening);
  [[nodiscard]] Outcome open_fifo(const Fd& fifo, const Opening& opening);
  [[nodiscard]] Outcome hand_over(OrErrno<Fd> file, const Opening& opening, mode_t mode);

  // In handle_names.cpp.
  [[nodiscard]] Outcome handle(const call::MakeDirectory& call);
  [[nodiscard]] Outcome handle(const call::MakeNode& call);
  [[nodiscard]] Outcome handle(const call::MakeLink& call);
  [[nodiscard]] Outcome handle(const call::HardLink& call);
  [[nodiscard]] Outcome handle(const call::Bind& call);
  [[nodiscard]] Outcome handle(const call::Remove& call);
  [[nodiscard]] Outcome handle(const call::Rename& call);
  [[nodiscard]] Outcome make(const Name& name, Change change, const std::function<long(const Place&)>& act,
                             std::string_view target = {});
  [[nodiscard]] Outcome rename(const Place& from, const Place& to, unsigned flags);
  [[nodiscard]] Outcome replace_git_config(const Place& lock, const Place& config, GitConfigOf whose);

  // In handle_attributes.cpp.
  [[nodiscard]] Outcome handle(const call::Truncate& call);
  [[nodiscard]] Outcome handle(const call::SetMode& call);
  [[nodiscard]] Outcome handle(const call::SetOwner& call);
  [[nodiscard]] Outcome handle(const call::SetTimes& call);
  [[nodiscard]] Outcome handle(const call::SetAttribute& call);
  [[nodiscard]] Outcome handle(const call::RemoveAttribute& call);
  [[nodiscard]] Outcome handle(const call::SetFlags& call);
  [[nodiscard]] Outcome handle(const call::MayWrite& call);
  // `change` is that for a directory. `act` gets the file, perhaps opened with O_PATH.
  [[nodiscard]] Outcome alter(const Operand& operand, Change change, const std::function<long(const Fd&)>& act,
                              std::optional<mode_t> new_mode = {});

  BrokerState& state_;
  CallingThread caller_;
  Locator locator_;
  std::uint64_t id_ = 0;  // Of the notification.
  bool is_free_ = true;
  std::optional<mode_t> umask_;
  std::vector<Verdict::Refusal> refusals_;
};

}  // namespace srt::launcher
