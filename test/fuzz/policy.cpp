// The targets for what operators, deciders and launchers write.
#include "control/embedder_messages.hpp"
#include "decider/link.hpp"
#include "policy/credentials/replacer.hpp"
#include "policy/host_index.hpp"
#include "policy/narrowing.hpp"
#include "policy/request_target.hpp"
#include "policy/rule_path.hpp"
#include "policy/settings/load.hpp"
#include "test/fuzz/targets.hpp"

namespace srt::fuzz {
namespace {

bool matches_naively(const HostPattern& pattern, const Destination& destination) {
  const Host& host = destination.host;
  if (pattern.port != 0 && pattern.port != destination.port) return false;
  switch (pattern.kind) {
    case HostPattern::Kind::exact: return host.text() == pattern.host;
    case HostPattern::Kind::subdomains: return !host.address() && host.text().ends_with('.' + pattern.host);
    default: return pattern.kind == HostPattern::Kind::everything;
  }
}

void check_host(const Host& host, const std::vector<HostPattern>& list) {
  std::string upper = host.text();
  for (char& c : upper) c = is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  expect(Host::parse(host.text()) == host && Host::parse(upper) == host);

  const Destination destination{host, 443};
  HostIndex index;
  std::vector<std::size_t> matching;
  for (std::size_t at = 0; at < list.size(); ++at) {
    index.add(list[at], at);
    if (matches_naively(list[at], destination)) matching.push_back(at);
  }
  expect(index.find(destination) == matching);
  const HostSet set(list);
  const HostPattern* first = set.match(destination);
  expect(matching.empty() ? first == nullptr : first != nullptr && first->text == list[matching.front()].text);
}

std::string replace_naively(std::string_view text, const std::vector<Dictionary::Entry>& entries) {
  std::string out;
  while (!text.empty()) {
    const Dictionary::Entry* best = nullptr;
    for (const auto& entry : entries) {
      if (text.starts_with(entry.from) && (best == nullptr || entry.from.size() > best->from.size())) best = &entry;
    }
    out += best != nullptr ? best->to : text.substr(0, 1);
    text.remove_prefix(best != nullptr ? best->from.size() : 1);
  }
  return out;
}

}  // namespace

// A frame to each line. Three requests are asked about after the hello.
void decider_frames(std::string_view input) {
  decider::Link link;
  for (const std::string_view line : split(input, '\n')) {
    std::string frame;
    append_frame(frame, line);
    link.receive(frame);
    while (true) {
      const auto event = link.next_event({});
      if (!event) return;
      if (!*event) break;
      const auto* ruling = std::get_if<decider::Ruling>(&**event);
      for (int asked = 0; ruling == nullptr && asked < 3; ++asked) std::ignore = link.ask({}, {});
      if (ruling == nullptr) continue;
      expect(ruling->id >= 1 && ruling->id <= 3);
      if (std::holds_alternative<decider::NeedBody>(ruling->verdict)) link.show_body(ruling->id, "", false, {});
    }
  }
}

void control_frames(std::string_view input) {
  std::ignore = control::decode_welcome(input);
  std::ignore = control::decode_ready(input);
  std::ignore = control::decode_news(input);
  std::ignore = control::decode_report(input);
  std::ignore = control::decode_from_host(input);
  std::ignore = control::decode_to_host(input);
  if (const auto attach = control::decode_attach(input)) {
    const auto again = control::decode_attach(control::encode(*attach).substr(4));
    expect(again && again->sockets == attach->sockets && again->command_id == attach->command_id);
  }
  expect_same_for_any_split(input, [&](std::size_t step) {
    FrameReader reader(100);
    std::vector<std::string> frames;
    for (auto rest = input; !rest.empty();) {
      reader.feed(take_piece(rest, step));
      auto frame = reader.next();
      for (; frame && *frame; frame = reader.next()) frames.emplace_back(**frame);
      if (!frame) break;
    }
    return frames;
  });
}

void settings(std::string_view input) {
  for (const char* name : {"s.json", "s.yaml"}) {
    std::ignore = parse_settings(input, name, Program::launcher);
    const auto loaded = parse_settings(input, name, Program::proxy);
    expect(loaded || loaded.error().message.starts_with(name));
    if (!loaded) continue;
    const auto policy = std::make_shared<NetworkPolicy>(loaded->settings.network);
    std::vector<std::string> warnings;
    const auto narrower =
        narrowed(std::make_shared<NetworkPolicy>(NetworkSettings()), loaded->settings.network, warnings);
    expect(!narrower.value()->judge("a.test", 443, Sight::requests));
    if (auto admission = policy->judge("a.test", 443, Sight::requests)) {
      std::ignore = policy->judge_request(*admission, {"POST", "/a/b", {}});
    }
  }
}

// The first line is a host or a path, and the others are patterns.
void patterns(std::string_view input) {
  const std::string_view subject = take_until(input, '\n');
  const auto path = RequestPath::of(subject);
  if (subject.starts_with('/')) expect(!is_ambiguous(normalised(subject)));
  std::vector<HostPattern> list;
  for (const std::string_view line : split(input, '\n')) {
    if (auto pattern = HostPattern::parse(line, HostPattern::Form::denied)) list.push_back(std::move(*pattern));
    std::ignore = HostPattern::parse(line, HostPattern::Form::denied_glob);
    std::ignore = HostPattern::parse_with_ranges(line, HostPattern::Form::denied);
    std::ignore = IpRange::parse(line);
    for (const Reading reading : {Reading::narrow, Reading::broad}) {
      if (path) std::ignore = PathPattern(line, reading).covers(*path);
    }
  }
  if (const auto host = Host::parse(subject)) check_host(*host, list);
}

// The first line is the text, and the others are to be replaced in it.
void substitution(std::string_view input) {
  const std::string_view text = take_until(input, '\n');
  std::vector<Dictionary::Entry> entries;
  for (const std::string_view line : split(input, '\n')) {
    if (!line.empty()) entries.push_back({std::string(line), fmt::format("<{}>", entries.size())});
  }
  const auto dictionary = std::make_shared<Dictionary>(entries);
  const auto replace = [&](std::size_t step) {
    Replacer replacer(dictionary, /*allowance=*/SIZE_MAX / 4);
    std::string out;
    for (auto rest = text; !rest.empty();) expect(replacer.feed(take_piece(rest, step), false, out, SIZE_MAX));
    expect(replacer.feed("", true, out, SIZE_MAX));
    return out;
  };
  expect_same_for_any_split(text, replace);
  expect(replace(SIZE_MAX) == replace_naively(text, entries));
}

std::span<const Target> targets() {
  static constexpr auto all = std::to_array<Target>({
      {"http_request", http_request},
      {"http_response", http_response},
      {"http2_fields", http2_fields},
      {"socks", socks},
      {"client_hello", client_hello},
      {"dns_query", dns_query},
      {"proxy_header", proxy_header},
      {"hiding", hiding},
      {"decider_frames", decider_frames},
      {"control_frames", control_frames},
      {"settings", settings},
      {"patterns", patterns},
      {"substitution", substitution},
      {"git_config", git_config},
      {"git_index", git_index},
      {"admin_request", admin_request},
      {"token", token},
  });
  return all;
}

}  // namespace srt::fuzz
