#include "proxy/attach/embedder_link.hpp"

#include <filesystem>

#include "policy/settings/load.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_backlog = 16 * mib;
constexpr std::size_t max_lists = 65536;
constexpr Duration time_to_confirm = 1s;
constexpr Duration patience_at_the_end = 20s;  // Hundreds of commands can starve an embedder for seconds.

Result<Settings> settings_of(json::Value document) {
  auto loaded = read_settings(std::move(document), "the embedder's settings", Program::proxy);
  if (!loaded) return failure_of(loaded);
  if (loaded->settings.has_workloads) return fail("the embedder's settings: workloads: is for a settings file");
  return std::move(loaded->settings);
}

// An embedder that was killed cannot do this itself.
void remove_directory(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(path, error); entry != end(entry); entry.increment(error))
    fs::remove(*entry, ignored);
  fs::remove(path, ignored);
}

}  // namespace

Task<Result<Settings>> EmbedderLink::receive_settings() {
  Result<FrameChannel::Frame> frame = co_await channel_.receive();
  if (!frame) co_return failure_of(frame);
  if (!*frame) co_return fail("the embedder closed its channel");
  auto message = control::decode_from_host(**frame);
  if (!message) co_return failure_of(message);
  auto* configure = std::get_if<control::Configure>(&*message);
  if (configure == nullptr) co_return fail("the embedder sent another message where configure was due");
  answers_ = std::move(configure->answers);
  wants_writes_ = configure->wants_writes;
  directory_ = std::move(configure->directory);
  co_return settings_of(std::move(configure->settings));
}

Task<> EmbedderLink::confirm(Result<> outcome) {
  channel_.send(control::encode(control::Done{outcome ? "" : outcome.error().message}));
  return race(loop_, channel_.drain(), sleep_for(loop_, time_to_confirm));
}

Task<std::string> EmbedderLink::serve(Updater update) {
  Result<> going_on;
  while (going_on) {
    Result<FrameChannel::Frame> frame = co_await channel_.receive();
    if (frame && !*frame) frame = fail("the embedder let go");
    auto message = frame ? control::decode_from_host(**frame) : failure_of(frame);
    going_on = message ? take(std::move(*message), update) : failure_of(message);
  }
  questions_.end();
  remove_directory(directory_);
  co_return going_on.error().message;
}

Result<> EmbedderLink::take(control::FromHost message, const Updater& update) {
  if (auto* answer = std::get_if<control::Answer>(&message)) {
    questions_.take(std::move(*answer));
    return {};
  }
  if (const auto* read = std::get_if<control::Read>(&message)) {
    questions_.take(*read);
    return {};
  }
  Result<> outcome;
  if (const auto* lists = std::get_if<control::Lists>(&message)) {
    outcome = set_lists(*lists);
  } else if (auto* change = std::get_if<control::Update>(&message)) {
    auto settings = settings_of(std::move(change->settings));
    if (settings) {
      update(std::move(*settings));
    } else {
      outcome = failure_of(settings);
    }
  } else {
    return fail("the embedder sent configure twice");
  }
  channel_.send(control::encode(control::Done{outcome ? "" : outcome.error().message}));
  return {};
}

Result<> EmbedderLink::set_lists(const control::Lists& lists) {
  if (lists.command_id.empty()) return fail("commandId: may not be empty");
  std::vector<HostPattern> destinations;
  for (const std::string& text : lists.allowed_domains) {
    auto pattern = HostPattern::parse(text, HostPattern::Form::host_port);
    if (!pattern) return fail("allowedDomains.{}: {}", destinations.size(), pattern.error().message);
    destinations.push_back(std::move(*pattern));
  }
  extras_.erase(lists.command_id);
  if (destinations.empty()) return {};
  if (extras_.size() == max_lists) return fail("{} commands have lists already", max_lists);
  std::vector<HostPattern> names = destinations;
  for (HostPattern& name : names) name.port = 0;
  extras_[lists.command_id] = {HostSet(std::move(destinations)), HostSet(std::move(names))};
  return {};
}

bool EmbedderLink::lists(const std::string& command_id, const Destination& destination) const {
  const auto found = extras_.find(command_id);
  return found != extras_.end() && found->second.destinations.match(destination) != nullptr;
}

bool EmbedderLink::lists_name(const std::string& command_id, const Host& host) const {
  const auto found = extras_.find(command_id);
  return found != extras_.end() && found->second.names.match({host}) != nullptr;
}

Task<control::Answer> EmbedderLink::ask(control::Ask question, Duration patience, BodySource* body) {
  if (channel_.backlog() > max_backlog) co_return control::Answer();
  co_return co_await questions_.ask(std::move(question), patience, body);
}

void EmbedderLink::report(const std::string& command_id, const Violation& violation) {
  if (channel_.backlog() > max_backlog) {
    ++lost_;
    return;
  }
  report_losses();
  channel_.send(control::encode(control::Attributed{command_id, violation}));
}

void EmbedderLink::report_losses() {
  if (lost_ > 0) channel_.send(control::encode(control::Lost{std::exchange(lost_, 0)}));
}

Task<> EmbedderLink::announce_end(std::string command_id) {
  report_losses();
  control::Ended message{0, std::move(command_id)};
  co_await questions_.ask(std::move(message), patience_at_the_end);
}

}  // namespace srt
