#include "proxy/tenancy/tokens.hpp"

#include "base/fd.hpp"
#include "policy/narrowing.hpp"

namespace srt {
namespace {

constexpr std::size_t max_key_file = 1 * mib;
constexpr std::size_t max_subjects = 1'000'000;
constexpr Duration memory_of_a_subject = 5s;  // Longer than its idle connections to origins last.

}  // namespace

Result<bool> KeyFile::read(bool insists) {
  Result<std::string> text = read_regular_file(path_, max_key_file);
  const std::lock_guard lock(mutex_);
  const std::string earlier_fault = std::exchange(fault_, {});
  const auto news = [&] { return !insists && std::exchange(has_changed_, false); };
  if (text && keys() && *text == text_) return news();
  auto parsed = text ? certs::KeySet::parse(*text) : failure_of(text);
  if (!parsed) {
    fault_ = fmt::format("{}: {}", path_, parsed.error().message);
    return insists || fault_ != earlier_fault ? fail("{}", fault_) : Result<bool>(news());
  }
  has_changed_ = keys() != nullptr;
  keys_.store(std::make_shared<certs::KeySet>(std::move(*parsed)));
  text_ = std::move(*text);
  return news();
}

OrRefusal<std::shared_ptr<Workload>> Subjects::workload_for(const Token& token, const Workload& parent, Duration now) {
  Result<std::shared_ptr<const NetworkPolicy>> policy = parent.policy();
  if (const json::Value* claim = token.claims.find("network")) {
    const std::shared_ptr<const NetworkPolicy> ceiling = *policy;
    policy = narrowed_.get(fmt::format("{} {}", static_cast<const void*>(ceiling.get()), json::to_text(*claim)), [&] {
      std::vector<std::string> warnings;
      auto narrowing = narrowing_in(*claim);
      return narrowing ? narrowed(ceiling, std::move(*narrowing), warnings) : failure_of(narrowing);
    });
  }
  if (!policy) return refuse(Cause::login_required, policy.error().message);
  Workload::Parts parts = parent.parts();
  parts.account = account_of(token.subject, parent.account().name, now);
  if (!parts.account)
    return refuse(Cause::connection_limit, fmt::format("this workload has {} subjects already", max_subjects));
  return std::make_shared<Workload>(std::move(*policy), std::move(parts));
}

std::shared_ptr<Account> Subjects::account_of(const std::string& subject, const std::string& workload, Duration now) {
  const std::lock_guard lock(mutex_);
  for (int looked = 0; looked < 3 && !accounts_.empty(); ++looked) {
    if (next_to_look_at_ == accounts_.end()) next_to_look_at_ = accounts_.begin();
    const auto& [account, last_seen] = next_to_look_at_->second;
    const bool is_spent =
        account.use_count() == 1 && now > last_seen + memory_of_a_subject && account->budget.is_whole(now);
    next_to_look_at_ = is_spent ? accounts_.erase(next_to_look_at_) : std::next(next_to_look_at_);
  }
  auto found = accounts_.find(subject);
  if (found == accounts_.end() && accounts_.size() == max_subjects) return nullptr;
  if (found == accounts_.end())
    found = accounts_.emplace(subject, Kept{std::make_shared<Account>(workload, subject)}).first;
  found->second.last_seen = now;
  return found->second.account;
}

}  // namespace srt
