#include "ctl/suggestions.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "control/wire.hpp"
#include "policy/rule_path.hpp"
#include "policy/settings/protected_names.hpp"

namespace srt::ctl {
namespace {

constexpr std::size_t many_files = 3;  // In one directory, which is then suggested in their place.

std::string_view directory_of(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string list_text(std::string_view key, const std::map<std::string, std::string>& entries) {
  if (entries.empty()) return "";
  const bool has_safe = std::ranges::any_of(entries, [](const auto& entry) { return entry.second.empty(); });
  std::string text = fmt::format("  {}{}:\n", has_safe ? "" : "# ", key);
  for (const auto& [entry, danger] : entries)
    text +=
        danger.empty() ? fmt::format("    - {}\n", entry) : fmt::format("    # - {}  # DANGEROUS: {}\n", entry, danger);
  return text;
}

// A key with nothing but comments below it would be null, which is an error.
std::string section_text(std::string_view key, const std::string& body) {
  if (body.empty()) return "";
  const auto is_live = [](std::string_view line) { return !line.empty() && !trimmed(line).starts_with('#'); };
  return fmt::format("{}{}:\n{}", std::ranges::any_of(split(body, '\n'), is_live) ? "" : "# ", key, body);
}

}  // namespace

Result<> Suggestions::note(std::string_view line) {
  if (trimmed(line, " \t\r").empty()) return {};
  const json::Value record = json::parse(line).value_or(json::Value());
  const auto text = [&](std::string_view key) { return control::text_of(record, key); };
  const std::string kind = text("kind");
  const std::string target = text("target");
  if (kind.empty() || record.find("target") == nullptr)
    return fail("is not a line that srt-launch --violations writes");
  const bool is_unlisted = text("line").contains(kind == "http-request" ? "(request is not on the allow list"
                                                                        : "(host is not on the allow list") ||
                           text("line").ends_with("(user denied)");
  const bool is_plain = target == without_controls(target) && is_utf8(target);
  if (is_plain && kind == "file-write") {
    note_write(target, text("rule"));
  } else if (!is_plain || !is_unlisted) {
    remarks_.insert(text("line"));
  } else {
    kind == "http-request" ? note_request(target) : note_host(target);
  }
  return {};
}

void Suggestions::note_host(std::string_view target) {
  const std::size_t colon = target.rfind(':');
  const auto port = colon != std::string_view::npos ? parse_port(target.substr(colon + 1)) : std::nullopt;
  const auto host = Host::parse(trimmed(target.substr(0, colon), "[]"));
  if (!host) return;
  std::set<std::uint16_t>& ports = ports_[host->text()];
  if (port) ports.insert(*port);
}

void Suggestions::note_request(std::string_view target) {
  const std::string_view method = take_until(target, ' ');
  const bool is_secure = take_until(target, ':') == "https";
  const std::string_view url = take_until(target, '?');
  const std::string_view rest = url.substr(std::min<std::size_t>(2, url.size()));
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const auto parts = Authority::split(authority);
  if (!parts || !Host::parse(parts->host)) return;
  const std::string entry = fmt::format("{}{}{}", authority,
                                        parts->port ? ""
                                        : is_secure ? ":443"
                                                    : ":80",
                                        without_wildcards(rest.substr(authority.size())));
  if (method == "GET" || method == "HEAD") {
    reads_.emplace(json::to_text(entry), "");
  } else {
    writes_.emplace(json::to_text(entry), "it lets the command send data there");
  }
}

void Suggestions::note_write(const std::string& path, std::string_view rule) {
  constexpr std::array caches{"/.cache", "/.npm", "/.cargo", "/.m2", "/.gradle", "/go", "/.local/share/pnpm"};
  std::vector<std::string> disposable{"/tmp", "/var/tmp"};
  if (lies_in(path, places_.home)) disposable.clear();
  for (const char* name : caches) disposable.push_back(places_.home + name);
  const auto tree = std::ranges::find_if(disposable, [&](const std::string& each) { return lies_in(path, each); });
  const auto* name = std::ranges::find_if(protected_names, [&](const ProtectedName& each) {
    return (path + '/').contains(fmt::format("/{}/", each.path));
  });
  if (rule == protected_origin && name != protected_names.end()) {
    unprotected_.emplace(json::to_text(name->path), "programs outside the sandbox run what is there");
  } else if (!path.starts_with('/') || (!rule.empty() && rule != "the default" && !rule.starts_with("allowRead "))) {
    remarks_.insert(fmt::format("deny write {} ({})", path, rule));
  } else if (tree != disposable.end()) {
    scratch_.emplace(entry_for(*tree), "");
  } else {
    written_.insert(path);
  }
}

Suggestions::Entries Suggestions::hosts() const {
  Entries entries;
  for (const auto& [name, ports] : ports_) {
    const Host host = Host::parse(name).value();
    if (ports.empty()) entries.emplace(json::to_text(host.url_text()), danger_of(host));
    for (const std::uint16_t port : ports)
      entries.emplace(json::to_text(Destination{host, port}.authority()), danger_of(host));
  }
  return entries;
}

std::set<std::string> Suggestions::written_trees() const {
  std::map<std::string_view, std::size_t> counts;
  for (const std::string& path : written_) ++counts[directory_of(path)];
  std::set<std::string> trees;
  for (const std::string& path : written_) {
    const std::string_view directory = directory_of(path);
    trees.emplace(counts[directory] >= many_files && danger_of_writing(directory, places_).empty() ? directory : path);
  }
  std::erase_if(trees, [&](std::string_view path) {
    while (path != "/") {
      path = directory_of(path);
      if (trees.contains(std::string(path)) && danger_of_writing(path, places_).empty()) return true;
    }
    return false;
  });
  return trees;
}

std::string Suggestions::entry_for(std::string_view path) const {
  const bool is_in_home = places_.home.size() > 1 && lies_in(path, places_.home);
  const std::string text = is_in_home ? fmt::format("~{}", path.substr(places_.home.size())) : std::string(path);
  const bool is_plain = text.find_first_of("*?[{$%") == std::string::npos;
  return json::to_text(is_plain ? json::Value(text) : json::Object{{"path", text}, {"literal", true}});
}

std::string Suggestions::settings() const {
  Entries files;
  for (const std::string& path : written_trees()) files.emplace(entry_for(path), danger_of_writing(path, places_));
  std::string text = "# The command chose all that is named here, so read it before you use it.\nextends: []\n";
  text += section_text("network", list_text("allowedDomains", hosts()) + list_text("allowRead", reads_) +
                                      list_text("allowWrite", writes_));
  text += section_text("filesystem", list_text("allowWrite", files) + list_text("scratch", scratch_) +
                                         list_text("unprotect", unprotected_));
  if (!remarks_.empty()) text += "# No entry is suggested for these:\n";
  for (const std::string& remark : remarks_) text += fmt::format("#   {}\n", without_controls(remark));
  return text;
}

}  // namespace srt::ctl
