#include "proxy/tenancy/roster.hpp"

namespace srt {
namespace {

// Texts of which each of its clients has shown one. None if it asks for no such thing.
std::span<const std::string> proofs_needed_by(const Match& match) {
  const MatchSettings& settings = match.settings;
  if (settings.password_hash) return {&match.user(), 1};
  for (const ClaimCondition& claim :
       settings.token ? std::span(settings.token->claims) : std::span<const ClaimCondition>()) {
    if (claim.path.size() == 1 && claim.path.front() == "sub" && claim.is_exact()) return claim.values;
  }
  return settings.client_names;
}

}  // namespace

// By the whole of an IPv4 address, and by the network of an IPv6 one.
ListNode& Roster::list_for(const IpAddress& source) {
  const std::string_view start(reinterpret_cast<const char*>(source.bytes().data()), source.is_v4() ? 4 : 8);
  return by_source_[std::hash<std::string_view>{}(start) % by_source_.size()];
}

ListNode& Roster::list_for(std::string_view proof) {
  return by_proof_[std::hash<std::string_view>{}(proof) % by_proof_.size()];
}

void Roster::enter(Client& client) {
  client.roster = this;
  by_source_.front().push_back(client);
  ++size_;
}

void Roster::file(Client& client) {
  if (client.address && by_source_.size() > 1) list_for(client.address->address).push_front(client);
  if (!client.proofs_) return;
  const Identity shown = client.identity();
  const bool is_subject = !client.workload()->account().subject.empty();
  const bool is_also_password = shown.token != nullptr && !is_subject;
  if (is_also_password || shown.certificate_names.size() + (shown.login != nullptr ? 1 : 0) != 1) {
    with_several_proofs_.push_front(*client.proofs_);
  } else {
    list_for(shown.token != nullptr   ? shown.token->subject
             : shown.login != nullptr ? shown.login->user
                                      : shown.certificate_names.front())
        .push_front(*client.proofs_);
  }
  forget_expiry(client);
  if (!is_subject) return;
  client.proofs_->expiry = expiries_.emplace(shown.token->expiry, &client);
  changed_.notify();
}

void Roster::forget_expiry(Client& client) {
  if (client.proofs_ && client.proofs_->expiry) expiries_.erase(*std::exchange(client.proofs_->expiry, std::nullopt));
}

void Roster::note_departure(Client& client) {
  forget_expiry(client);
  departed_.push_front(client);
  changed_.notify_first();
}

Client* Roster::take_departed() {
  auto* client = departed_.pop_front<Client>();
  if (client == nullptr) return nullptr;
  client->roster = nullptr;
  if (--size_ == 0) changed_.notify();
  return client;
}

void Roster::dismiss_all(std::optional<Cause> cause) {
  for (ListNode& list : by_source_)
    list.for_each<Client>([&](Client& client) { cause ? client.cut(*cause) : client.leave(); });
}

// A visit may file its client again, so they are gathered first.
void Roster::for_each(const Visitor& visit) {
  std::vector<Client*> clients;
  for (ListNode& list : by_source_) list.for_each<Client>([&](Client& client) { clients.push_back(&client); });
  for (Client* client : clients) visit(*client);
}

// Empty if the ranges are too wide for that to help.
std::optional<std::set<ListNode*>> Roster::lists_for(std::span<const IpRange> sources) {
  std::set<ListNode*> lists;
  for (const IpRange& range : sources) {
    if (range.prefix() < (range.first.is_v4() ? 24U : 64U)) return std::nullopt;
    lists.insert(&list_for(range.first));
    if (!range.first.is_v4()) continue;
    const auto first = range.first.bytes();
    for (std::array bytes{first[0], first[1], first[2], first[3]}; bytes[3]++ < range.last.bytes()[3];)
      lists.insert(&list_for(IpAddress::from_bytes(bytes)));
  }
  return lists.empty() ? std::nullopt : std::optional(std::move(lists));
}

void Roster::for_each_under(const Match& match, const Visitor& visit) {
  if (!match.settings.user_ids.empty()) return;
  std::set<Client*> clients;
  const auto gather = [&](Client& client) {
    if (!client.has_left_ && match.is_met_apart_from_login(client.identity())) clients.insert(&client);
  };
  if (const auto proofs = proofs_needed_by(match); !proofs.empty()) {
    const auto gather_prover = [&](Client::Proofs& each) { gather(each.client); };
    for (const std::string& proof : proofs) list_for(proof).for_each<Client::Proofs>(gather_prover);
    with_several_proofs_.for_each<Client::Proofs>(gather_prover);
  } else if (const auto lists = lists_for(match.settings.sources)) {
    for (ListNode* list : *lists) list->for_each<Client>(gather);
  } else {
    for_each(gather);
  }
  for (Client* client : clients) visit(*client);
}

std::optional<WallTime> Roster::cut_expired() {
  while (!expiries_.empty() && expiries_.begin()->first <= wall_time()) expiries_.begin()->second->cut(Cause::revoked);
  return expiries_.empty() ? std::nullopt : std::optional(expiries_.begin()->first);
}

}  // namespace srt
