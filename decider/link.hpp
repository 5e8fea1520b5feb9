#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "base/error.hpp"
#include "base/frame.hpp"
#include "decider/messages.hpp"
#include "decider/parse.hpp"

namespace srt::decider {

// The proxy's side of the protocol, with no I/O and no clock.
class Link {
 public:
  using Id = std::uint64_t;
  using Time = std::chrono::milliseconds;  // On any monotonic clock.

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

 private:
  // An id that has not had its last ruling.
  struct Open {
    enum class Stage : std::uint8_t { asked, reading_body, body_shown };

    Stage stage = Stage::asked;
    Time deadline;
    std::uint64_t body_size = 0;  // At most.
    std::size_t reserved = 0;
  };

  // What the decider may still send about an id that is no longer open. It is dropped.
  enum class Late : std::uint8_t { nothing, last_verdict, any_verdict };
  static constexpr std::size_t remembered_ids = 4096;

  struct Timer {
    Id id;
    Time deadline;
  };

  [[nodiscard]] Result<> read_frames();
  [[nodiscard]] Result<> take(Ruling ruling);
  [[nodiscard]] Result<> drop_late(const Ruling& ruling);
  void close(Id id, Late late);
  void abandon(Id id);
  void drop_stale_timers();
  void send(std::string_view type, Id id, std::string_view members);

  FrameReader reader_;
  bool greeted_ = false;
  std::deque<Event> events_;
  std::optional<Error> death_;

  Id newest_ = 0;
  std::unordered_map<Id, Open> open_;
  std::array<Late, remembered_ids> late_{};  // For the newest ids, each at its remainder.
  std::deque<Timer> timers_;                 // All run equally long, so they end in order. The first is never stale.
  std::size_t reserved_ = 0;

  ByteQueue output_;
};

}  // namespace srt::decider
