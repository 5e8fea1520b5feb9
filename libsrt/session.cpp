#include "libsrt/session.hpp"

#include <unistd.h>

#include "libsrt/questions.hpp"

namespace srt::library {
namespace {

constexpr std::size_t max_callbacks = 1024;
constexpr std::size_t max_callbacks_of_command = 256;
constexpr std::chrono::seconds max_wait_for_callbacks(2);

std::shared_ptr<const IgnoreLists> ignore_lists_of(const Terms& terms) {
  return std::make_shared<IgnoreLists>(terms.effective.settings.ignore_violations);
}

// Returns its path.
Result<std::string> make_sentinel_key(const PrivateDirectory& directory) {
  const std::string name = "sentinel.key";
  std::string key(32, '\0');
  if (::getentropy(key.data(), key.size()) != 0) return fail_errno("cannot get random bytes");
  if (auto written = directory.write(name, key); !written) return failure_of(written);
  return directory.path_of(name);
}

}  // namespace

Session::Session(SandboxPrograms programs, std::shared_ptr<Journal> journal, Callbacks callbacks)
    : programs_(std::move(programs)),
      journal_(std::move(journal)),
      callbacks_(std::make_shared<Callbacks>(std::move(callbacks))),
      pool_(std::make_shared<CallbackPool>(max_callbacks, max_callbacks_of_command)) {}

Warnings Session::start(const SandboxConfig& config, Monitor monitor) {
  Warnings warnings;
  const auto host = or_throw(Code::system, observe_host(programs_));
  Terms terms = or_throw(Code::invalid_config, Terms::from(config, host, nullptr, warnings));
  launcher::Plan plan = or_throw(Code::invalid_config, terms.plan(host));
  std::ranges::move(std::exchange(plan.warnings, {}), std::back_inserter(warnings));
  setup_.emplace(std::move(plan), terms.effective.settings.network);
  auto directory = or_throw(Code::system, PrivateDirectory::create());
  Warnings in_the_plan_too;
  const control::Configure message{setup_->settings_for(terms, host, in_the_plan_too), kinds_answered_by(*callbacks_),
                                   monitor == Monitor::network_and_writes, directory->path()};
  attaches_on_demand_ = monitor != Monitor::network_and_writes && !terms.effective.settings.network.tls_terminate;
  first_terms_ = std::make_shared<Terms>(std::move(terms));
  adopt(first_terms_);

  control_socket_ = directory->path_of("proxy.sock");
  sentinel_key_file_ = or_throw(Code::system, make_sentinel_key(*directory));
  roster_ = std::make_shared<Roster>(std::move(directory));
  auto [ours, theirs] = or_throw(Code::system, make_socket_pair());
  auto process = or_throw(Code::proxy_failed, setup_->start(theirs, control_socket_));
  theirs.reset();
  proxy_ = std::make_shared<ProxyChannel>(std::move(process), std::move(ours), static_cast<Observer&>(*this));
  request(control::encode(message), Code::proxy_failed);
  has_started_ = true;
  return warnings;
}

void Session::stop() {
  if (proxy_) proxy_->stop();
  if (roster_) roster_->close();
  pool_->close(max_wait_for_callbacks);
}

Warnings Session::update(const SandboxConfig& config) {
  Warnings warnings;
  const auto host = or_throw(Code::system, observe_host(programs_));
  Terms terms = or_throw(Code::invalid_config, Terms::from(config, host, first_terms_.get(), warnings));
  const control::Update message{setup_->settings_for(terms, host, warnings)};
  const std::lock_guard lock(updating_);
  request(control::encode(message), Code::invalid_config);
  adopt(std::make_shared<Terms>(std::move(terms)));
  return warnings;
}

std::shared_ptr<const Terms> Session::terms() const {
  const std::lock_guard lock(mutex_);
  return terms_;
}

launcher::Plan Session::plan() const {
  return or_throw(Code::invalid_config, terms()->plan(or_throw(Code::system, observe_host(programs_))));
}

Command Session::wrap(std::string_view script, const CommandOptions& options) {
  or_throw(Code::proxy_failed, proxy_->health());
  auto host = or_throw(Code::invalid_argument, surroundings_in(options.directory));
  const auto present = terms();
  Warnings warnings;
  const std::string settings = or_throw(Code::invalid_config, present->for_command(options.overrides, host, warnings));
  const auto attribution = std::make_shared<Attribution>(Attribution::key_of(options.id.empty() ? script : options.id),
                                                         std::string(options.text.empty() ? script : options.text));
  auto [file, name, lease] =
      or_throw(Code::system, roster_->enrol({options.id, attribution, ignore_lists_of(*present)}, settings));

  std::vector<std::string> argv{programs_.launcher, "--settings", file, "--proxy-socket", control_socket_};
  if (attaches_on_demand_) argv.emplace_back("--proxy-on-demand");
  argv.insert(argv.end(), {"--project", host.directory});  // The command may be started elsewhere.
  for (const std::string& path : present->guarded_files) argv.insert(argv.end(), {"--guard-file", path});
  for (const std::string& path : present->secret_files) argv.insert(argv.end(), {"--secret-file", path});
  argv.insert(argv.end(), {"--sentinel-key", sentinel_key_file_, "--proxy-policy", "--command-id", name, "--",
                           options.shell, "-c"});
  if (script.starts_with('-') || script.starts_with('+')) argv.emplace_back("--");
  argv.emplace_back(script);
  return {std::move(argv), std::move(host.environment), std::move(warnings), std::move(lease)};
}

void Session::set_allowed_domains(std::string_view id, const std::vector<std::string>& domains) {
  request(control::encode(control::Lists{std::string(id), domains}), Code::invalid_argument);
}

void Session::request(const std::string& frame, Code if_refused) {
  or_throw(if_refused, or_throw(Code::proxy_failed, proxy_->request(frame)));
}

void Session::adopt(std::shared_ptr<const Terms> terms) {
  const std::lock_guard lock(mutex_);
  terms_.swap(terms);
}

// It may have been released too early, or launched by hand.
Roster::Entry Session::command_named(const std::string& name) const {
  if (auto entry = roster_->find(name)) return std::move(*entry);
  const std::string key = Attribution::key_of(name);
  return {name, std::make_shared<Attribution>(key, cleaned(key)), ignore_lists_of(*terms())};
}

void Session::asked(control::Ask question) {
  const std::uint64_t id = question.id;
  const std::string owner = question.command_id;
  auto put = [callbacks = callbacks_, proxy = std::weak_ptr(proxy_), command = command_named(owner),
              ask = std::move(question)] {
    put_question(*callbacks, ask, {command.id, command.attribution->text, ask.host, ask.port}, proxy);
  };
  if (!pool_->add({id, owner, std::move(put)})) proxy_->answer({id, control::Answer::Verdict::failed});
}

void Session::withdrawn(std::uint64_t id) { pool_->cancel(id); }

void Session::violated(control::Attributed report) {
  const Roster::Entry command = command_named(report.command_id);
  if (is_ignored(report.violation, *command.attribution, *command.ignored)) return;
  journal_->add({std::move(report.violation), command.attribution, std::chrono::system_clock::now()});
}

void Session::lost(std::uint64_t count) { journal_->count_lost(count); }

void Session::died(const std::string& why) {
  if (!has_started_ || !callbacks_->proxy_failed) return;
  const auto tell = [callbacks = callbacks_, why] {
    try {
      callbacks->proxy_failed(why);
    } catch (...) {  // NOLINT(bugprone-empty-catch): later calls report the death anyway.
    }
  };
  std::ignore = pool_->add({.run = tell});
}

}  // namespace srt::library
