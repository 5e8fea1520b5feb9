#pragma once

#include <functional>
#include <set>

#include "proxy/io/event.hpp"
#include "proxy/tenancy/client.hpp"

namespace srt {

// The clients of one worker, or of one sandbox. They are filed by what they have shown, so that a change to one
// workload need not look at them all.
class Roster {
 public:
  using Visitor = std::function<void(Client&)>;  // It may have the client that it is given leave.

  explicit Roster(std::size_t lists) : by_source_(lists), by_proof_(lists) {}

  // A client is entered, filed whenever it has a new workload, departs, and is taken out.
  void enter(Client& client);
  void file(Client& client);
  void note_departure(Client& client);
  [[nodiscard]] Client* take_departed();  // Null if there is none.

  // With no cause, it is the clients that have left.
  void dismiss_all(std::optional<Cause> cause);

  void for_each(const Visitor& visit);
  // Those that meet its conditions, the login aside. Some that lack the login are left out.
  void for_each_under(const Match& match, const Visitor& visit);

  // Cuts off those whose tokens have expired, and says when the next one does.
  std::optional<WallTime> cut_expired();

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Event& changed() { return changed_; }

 private:
  [[nodiscard]] ListNode& list_for(const IpAddress& source);
  [[nodiscard]] ListNode& list_for(std::string_view proof);
  [[nodiscard]] std::optional<std::set<ListNode*>> lists_for(std::span<const IpRange> sources);
  void forget_expiry(Client& client);

  std::vector<ListNode> by_source_;  // Of clients.
  std::vector<ListNode> by_proof_;   // Of their proofs, as is the next.
  ListNode with_several_proofs_;
  ListNode departed_;
  std::multimap<WallTime, Client*> expiries_;
  std::size_t size_ = 0;
  Event changed_;
};

}  // namespace srt
