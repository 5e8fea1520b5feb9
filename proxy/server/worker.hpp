#pragma once

#include <memory>

#include "proxy/accept/sessions.hpp"
#include "proxy/attach/attachment.hpp"

namespace srt {

// Serves the connections and the launchers that it is given, on one loop.
class Worker {
 public:
  Worker(Loop& loop, const Commons& commons) : services_(loop, commons), sessions_(services_, nullptr) {}

  void serve(Arrival arrival) { sessions_.serve(std::move(arrival)); }
  // Both serve a launcher and all its command's connections. The first does so in the background.
  void attach(Visitor visitor, std::shared_ptr<const Directory> directory);
  Task<Result<>> attend(Visitor visitor, std::shared_ptr<const Directory> directory);

  // Moves everyone on to new settings, and cuts off those that they do not allow to go on.
  void follow(const std::shared_ptr<const Directory>& directory);
  // For when the embedding program has replaced the policy.
  void follow_update(const Sigv4Settings& sigv4);

  // Gives open connections their time to finish, and cuts the rest.
  Task<> wind_down();

 private:
  Task<> attend_and_record(Visitor visitor, std::shared_ptr<const Directory> directory);

  Services services_;
  ListNode attachments_;
  Sessions sessions_;
};

}  // namespace srt
