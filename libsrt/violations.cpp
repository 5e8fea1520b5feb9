#include <srt/violations.hpp>

#include <thread>

#include "base/base64.hpp"
#include "libsrt/access.hpp"
#include "libsrt/journal.hpp"

namespace srt {
namespace library {
namespace {

using List = SandboxViolationStore::List;
using Listener = std::function<void(const List&)>;

static_assert(SandboxViolationStore::capacity == History::max_latest);

List list_of(const Records& records) {
  List list;
  list.reserve(records.size());
  for (const auto& record : records) {
    const auto& [violation, command, time, line] = *record;
    list.push_back({line, violation.kind, violation.target, violation.reason, violation.rule, command->key,
                    base64::encode(command->key), command->text, time});
  }
  return list;
}

void deliver(const std::shared_ptr<Mailbox>& mailbox, const Listener& listener) {
  while (const auto state = mailbox->await()) {
    try {
      listener(list_of(*state));
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell, and the next change may fare better.
    }
  }
}

}  // namespace

class Subscriber {
 public:
  Subscriber(const std::shared_ptr<Mailbox>& mailbox, Listener listener)
      : mailbox_(mailbox), thread_(deliver, mailbox, std::move(listener)) {}

  ~Subscriber() {
    mailbox_->close();
    thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
  std::thread thread_;
};

}  // namespace library

Subscription::Subscription() noexcept = default;
Subscription::Subscription(std::unique_ptr<library::Subscriber> subscriber) : subscriber_(std::move(subscriber)) {}
Subscription::Subscription(Subscription&&) noexcept = default;
Subscription& Subscription::operator=(Subscription&&) noexcept = default;
Subscription::~Subscription() = default;

SandboxViolationStore::SandboxViolationStore() : journal_(std::make_shared<library::Journal>()) {}

SandboxViolationStore::SandboxViolationStore(std::shared_ptr<library::Journal> journal)
    : journal_(std::move(journal)) {}

auto SandboxViolationStore::latest(std::size_t count) const -> List {
  return library::list_of(journal_->latest(count));
}

auto SandboxViolationStore::of_command(std::string_view id) const -> List {
  return library::list_of(journal_->of_command(id));
}

std::uint64_t SandboxViolationStore::total() const { return journal_->total(); }

std::uint64_t SandboxViolationStore::lost() const { return journal_->lost(); }

void SandboxViolationStore::add(const SandboxViolation& violation) {
  journal_->add({.command = std::make_shared<Attribution>(Attribution::key_of(violation.key), violation.command),
                 .time = violation.timestamp,
                 .line = cleaned(violation.line)});
}

void SandboxViolationStore::clear() { journal_->clear(); }

Subscription SandboxViolationStore::subscribe(std::function<void(const List&)> listener) {
  if (!listener) throw SandboxError(library::Code::invalid_argument, "the listener is empty");
  const auto mailbox = std::make_shared<library::Mailbox>();
  listener(library::list_of(journal_->follow(mailbox)));
  return library::Access::make<Subscription>(std::make_unique<library::Subscriber>(mailbox, std::move(listener)));
}

}  // namespace srt
