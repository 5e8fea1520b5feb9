#include <srt/srt.hpp>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/utf8.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/plan/describe.hpp"
#include "launcher/plan/idle_entries.hpp"
#include "libsrt/programs.hpp"
#include "libsrt/session.hpp"

namespace srt {
namespace {

using library::Access;
using library::Code;
using library::or_throw;
using library::Session;
using library::Warnings;

constexpr std::size_t min_listed_id_characters = 22;

void require(bool condition, std::string_view complaint) {
  if (!condition) throw SandboxError(Code::invalid_argument, std::string(complaint));
}

void check_id(std::string_view id) {
  require(id.size() <= control::max_command_id && is_utf8(id) && !id.contains('\0'),
          fmt::format("a command's id must be at most {} bytes of UTF-8, with no NUL", control::max_command_id));
}

FileRule::Access access_of(const launcher::Region& region) {
  if (region.access == launcher::Access::hidden) return FileRule::Access::hidden;
  return region.access == launcher::Access::read_only ? FileRule::Access::read_only : FileRule::Access::writable;
}

std::vector<std::string> texts_of(const std::vector<HostPattern>& patterns) {
  std::vector<std::string> texts;
  std::ranges::transform(patterns, std::back_inserter(texts), &HostPattern::text);
  return texts;
}

}  // namespace

// Holds its lock only to change sessions: never while the proxy starts or stops, nor while a callback is destroyed.
class __attribute__((visibility("hidden"))) SandboxManager::State {
 public:
  explicit State(SandboxPrograms chosen) : programs(std::move(chosen)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  Warnings initialize(const SandboxConfig& config, Callbacks callbacks, Monitor monitor) {
    const auto turn = take_turn(config.json() + std::to_string(std::to_underlying(monitor)));
    if (const auto present = session(); present && !present->has_died()) return {};
    auto fresh = std::make_shared<Session>(or_throw(Code::system, library::find_programs(programs)), journal,
                                           std::move(callbacks));
    Warnings warnings = fresh->start(config, monitor);
    const std::lock_guard lock(mutex_);
    session_.swap(fresh);
    return warnings;
  }

  void reset() {
    std::unique_lock lock(mutex_);
    turn_ended_.wait(lock, [this] { return !starting_; });
    const auto old = std::exchange(session_, nullptr);
    lock.unlock();
    if (old) old->stop();
  }

  [[nodiscard]] std::shared_ptr<Session> session() const {
    const std::lock_guard lock(mutex_);
    return session_;
  }

  [[nodiscard]] std::shared_ptr<Session> needed_session() const {
    if (auto present = session()) return present;
    throw SandboxError(Code::not_initialized, "the manager is not initialized");
  }

  const SandboxPrograms programs;
  const std::shared_ptr<library::Journal> journal = std::make_shared<library::Journal>();
  const pid_t process = ::getpid();

 private:
  struct EndTurn {
    void operator()(State* state) const {
      const std::lock_guard lock(state->mutex_);
      state->starting_.reset();
      state->turn_ended_.notify_all();
    }
  };
  using Turn = std::unique_ptr<State, EndTurn>;

  // Waits for a like call that is under way.
  Turn take_turn(std::string call) {
    std::unique_lock lock(mutex_);
    turn_ended_.wait(lock, [&] { return starting_ != call; });
    if (starting_) {
      throw SandboxError(Code::initialize_conflict, "a call to initialize with other settings is under way");
    }
    starting_ = std::move(call);
    return Turn(this);
  }

  mutable std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::optional<std::string> starting_;
  std::shared_ptr<Session> session_;
};

SandboxManager::SandboxManager(SandboxPrograms programs) : state_(std::make_unique<State>(std::move(programs))) {}

SandboxManager::SandboxManager(SandboxManager&&) noexcept = default;

SandboxManager& SandboxManager::operator=(SandboxManager&& other) noexcept {
  SandboxManager replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

SandboxManager::~SandboxManager() {
  // A child of fork() has none of our threads, and the proxy is its parent's.
  if (state_ && state_->process != ::getpid()) std::ignore = state_.release();
  reset();
}

Warnings SandboxManager::initialize(const SandboxConfig& config, Callbacks callbacks, Monitor monitor) {
  return state_->initialize(config, std::move(callbacks), monitor);
}

void SandboxManager::reset() noexcept {
  if (state_) state_->reset();
}

bool SandboxManager::is_sandboxing_enabled() const { return state_->session() != nullptr; }

bool SandboxManager::is_proxy_running() const {
  const auto session = state_->session();
  return session && !session->has_died();
}

Warnings SandboxManager::update_config(const SandboxConfig& config) { return state_->needed_session()->update(config); }

std::optional<SandboxConfig> SandboxManager::config() const {
  const auto session = state_->session();
  return session ? std::optional(session->terms()->given) : std::nullopt;
}

SandboxedCommand SandboxManager::wrap(std::string_view command, const CommandOptions& options) {
  require(!command.empty(), "the command is empty");
  require(!options.shell.empty(), "the shell is empty");
  require(!command.contains('\0') && !options.shell.contains('\0') && !options.directory.contains('\0'),
          "a command, its shell and its directory cannot hold a NUL character");
  check_id(options.id);
  return Access::make<SandboxedCommand>(
      std::make_unique<library::Command>(state_->needed_session()->wrap(command, options)));
}

void SandboxManager::register_allowed_domains(std::string_view id, const std::vector<std::string>& domains) {
  check_id(id);
  require(count_characters(id) >= min_listed_id_characters,
          fmt::format("an id with an allow list needs {} characters or more", min_listed_id_characters));
  state_->needed_session()->set_allowed_domains(id, domains);
}

void SandboxManager::unregister_allowed_domains(std::string_view id) {
  check_id(id);
  const auto session = state_->session();
  if (session && !session->has_died() && !id.empty()) session->set_allowed_domains(id, {});
}

SandboxViolationStore SandboxManager::violations() const {
  return Access::make<SandboxViolationStore>(state_->journal);
}

std::string SandboxManager::annotate_stderr(std::string_view id, std::string_view text) const {
  std::vector<std::string> lines;
  for (const auto& record : state_->journal->of_command(id)) lines.push_back(record->line);
  return std::string(text) + annotation_of(lines);
}

std::vector<FileRule> SandboxManager::file_rules() const {
  const launcher::Plan plan = state_->needed_session()->plan();
  const auto regions = launcher::regions_of(plan.files, launcher::rules_in_force(plan.files, launcher::HostFiles()));
  std::vector<FileRule> rules;
  rules.reserve(regions.size());
  for (const launcher::Region& region : regions) rules.push_back({region.path, access_of(region), region.origin});
  return rules;
}

NetworkRules SandboxManager::network_rules() const {
  const auto terms = state_->needed_session()->terms();
  const NetworkSettings& network = terms->effective.settings.network;
  return {texts_of(network.allowed_domains), texts_of(network.denied_domains)};
}

std::vector<std::string> SandboxManager::ineffective_patterns() const {
  const auto session = state_->session();
  if (!session) return {};
  const auto terms = session->terms();
  const auto host = or_throw(Code::system, library::observe_host({}));
  const launcher::HostFiles files;
  const launcher::FilePlan plan = session->plan().files;
  std::vector<std::string> patterns;
  for (const auto& [list, entry, reason] : launcher::idle_entries(terms->effective.settings.filesystem, host, plan,
                                                                  launcher::rules_in_force(plan, files), files)) {
    if (list == "allowWrite" && !entry.literal && launcher::has_wildcard(entry.text)) patterns.push_back(entry.text);
  }
  return patterns;
}

DependencyReport SandboxManager::check_dependencies() const {
  DependencyReport report = library::examine_host(state_->programs);
  if (const auto made = library::PrivateDirectory::create(); !made) report.errors.push_back(made.error().message);
  return report;
}

// WSL 1 only imitates a kernel, which it calls 4.4.0-N-Microsoft. That of WSL 2 is named in lower case.
bool SandboxManager::is_supported_platform() {
  utsname system{};
  return ::uname(&system) == 0 && !std::string_view(system.release).ends_with("-Microsoft");
}

}  // namespace srt
