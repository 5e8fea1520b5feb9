#include "launcher/updates.hpp"

#include "base/text.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string absolute(std::string_view text, const Plan& plan) {
  if (text.starts_with("~/")) {
    return join(find_variable(plan.proxy.environment, "HOME").value_or(""), text.substr(2));
  }
  return text.starts_with('/') ? std::string(text) : join(plan.directory, text);
}

}  // namespace

void UpdateReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const bool ends = bytes.contains('\n');
    const std::string_view part = take_until(bytes, '\n');
    too_long_ |= line_.size() + part.size() > max_settings_size;
    if (!too_long_) line_ += part;
    if (ends) end_line();
  }
}

void UpdateReader::finish() {
  if (!line_.empty() || too_long_) end_line();
}

void UpdateReader::end_line() {
  const std::string line = std::exchange(line_, {});
  ++lines_;
  if (std::exchange(too_long_, false)) {
    notice(fmt::format("is ignored: it is longer than {} bytes", max_settings_size));
    return;
  }
  std::string_view text = line;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (trimmed(text, " \t\r").empty()) return;
  auto document = json::parse(text);
  if (!document) {
    notice("is ignored: its JSON is malformed");
    return;
  }
  auto loaded = read_settings(std::move(*document), "", Program::launcher, tls_);
  if (!loaded) {
    notice("is ignored: its settings are invalid (--dry-run says why, given them as a file)");
    return;
  }
  if (!loaded->warnings.empty()) notice("has keys that have no effect (--dry-run names them, given it as a file)");
  latest_ = std::move(loaded->document);
}

void UpdateReader::notice(std::string_view problem) {
  notices_.push_back(fmt::format("--control-fd: line {} {}", lines_, problem));
}

bool lies_in_writable_tree(const FilePlan& plan, std::string_view path) {
  return std::ranges::any_of(plan.regions, [&](const Region& region) {
    return region.access == Access::writable && is_within(path, region.path);
  });
}

Result<std::string> vet_late_socket(std::string_view text, const Plan& plan, const Files& files) {
  std::string path = absolute(text, plan);
  if (path.size() > max_socket_path) return fail("is longer than {} bytes", max_socket_path);
  const Resolved resolved = resolve(files, path);
  // /proc has links into the sandbox, and means something else to each process.
  const auto is_exposed = [&](std::string_view name) {
    return lies_in_writable_tree(plan.files, name) || is_within(name, "/proc");
  };
  // Going up from a directory of the command's would pass through a link, were it to put one there.
  if (std::ranges::count(split(path, '/'), "..") > 0) return fail("has a .. in it");
  if (is_exposed(resolved.path) || std::ranges::any_of(resolved.links, is_exposed, &Link::path)) {
    return fail("is where the command can write");
  }
  return path;
}

}  // namespace srt::launcher
