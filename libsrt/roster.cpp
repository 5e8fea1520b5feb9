#include "libsrt/roster.hpp"

#include <unistd.h>

namespace srt::library {

class Roster::Lease {
 public:
  Lease(std::shared_ptr<Roster> roster, Entries::iterator entry, std::string file)
      : roster_(std::move(roster)), entry_(entry), file_(std::move(file)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    if (::getpid() != process_) return;  // A child of fork() is exiting.
    const std::lock_guard lock(roster_->mutex_);
    roster_->entries_.erase(entry_);
    if (roster_->directory_) roster_->directory_->remove(file_);
  }

 private:
  std::shared_ptr<Roster> roster_;
  Entries::iterator entry_;
  std::string file_;
  pid_t process_ = ::getpid();
};

Result<Roster::Enrolment> Roster::enrol(Entry entry, std::string_view settings) {
  const std::lock_guard lock(mutex_);
  if (!directory_) return fail("the manager was reset");
  const std::string file = fmt::format("{}.json", ++count_);
  if (auto written = directory_->write(file, settings); !written) return failure_of(written);
  // Not the command's own text, by which it could pass for one that has an allow list.
  const std::string name = entry.id.empty() ? directory_->path_of(file) : entry.id;
  const auto place = entries_.emplace(name, std::move(entry));
  return Enrolment{directory_->path_of(file), name, std::make_shared<Lease>(shared_from_this(), place, file)};
}

std::optional<Roster::Entry> Roster::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto [first, end] = entries_.equal_range(name);
  return first != end ? std::optional(std::prev(end)->second) : std::nullopt;
}

void Roster::close() {
  const std::lock_guard lock(mutex_);
  directory_.reset();
}

}  // namespace srt::library
