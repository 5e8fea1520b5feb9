#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/error.hpp"
#include "decider/messages.hpp"

namespace srt::decider {

// The proxy's side of the protocol, with no I/O and no clock.
class Link {
 public:
  using Id = std::uint64_t;
  using Time = std::chrono::milliseconds;  // On any monotonic clock.

  struct Ruling {
    Id id;
    Verdict verdict;  // The last for this id, unless it is NeedBody.
  };
  using Event = std::variant<Hello, Ruling>;

  Link();  // Queues our hello.

  // Only after the decider's hello.
  [[nodiscard]] Id ask(const Question& question, Time now);
  // The answer to NeedBody. Ignored if the id has had its last ruling meanwhile.
  void show_body(Id id, std::string_view data, bool cut, Time now);
  // In place of show_body(): there will be no body frame and no further ruling. Ignored likewise.
  void give_up(Id id);

  void receive(std::string_view bytes);

  // The next thing that has happened by `now`, time-outs included. An error is the death of the link, for a breach of
  // the protocol or for too much unsent output; it never quotes a value, and no event follows it.
  [[nodiscard]] Result<std::optional<Event>> next_event(Time now);
  // When next_event() may have a time-out to report.
  [[nodiscard]] std::optional<Time> next_deadline() const;

  [[nodiscard]] std::string_view output() const;
  void consume_output(std::size_t count);
};

}  // namespace srt::decider
