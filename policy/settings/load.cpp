#include "policy/settings/load.hpp"

#include "base/text.hpp"
#include "policy/settings/encoding.hpp"
#include "policy/settings/schema.hpp"
#include "policy/settings/syntax_hint.hpp"
#include "policy/settings/yaml.hpp"

namespace srt {
namespace {

constexpr std::string_view not_an_object =
    "the settings must be an object, with keys such as network; see srt-settings(5)";

std::unexpected<Error> failure(const schema::Report& report) {
  std::string message;
  for (const std::string& line : report.errors.lines()) message += line + '\n';
  // A misspelt key is often why a required one is missing.
  for (const std::string& line : report.warnings.lines()) message += line + '\n';
  message.pop_back();
  return std::unexpected(Error{std::move(message)});
}

std::unexpected<Error> failure(std::string_view source, std::string_view message, std::string_view key = "") {
  schema::Report report(source);
  report.errors.add(key, message);
  return failure(report);
}

std::unexpected<Error> failure(std::string_view source, const json::SyntaxError& error, std::string_view hint = "") {
  const auto message = hint.empty() ? error.message : fmt::format("{} ({})", error.message, hint);
  return failure(fmt::format("{}: line {}", source, error.line), message, error.key);
}

std::size_t max_size_for(Program program) {
  return program == Program::proxy ? max_proxy_settings_size : max_settings_size;
}

Syntax syntax_of(std::string_view file_name) {
  const auto name = lowered(file_name);
  return name.ends_with(".yaml") || name.ends_with(".yml") ? Syntax::yaml : Syntax::json;
}

// Anything but an object is left for validation to refuse.
void add_missing(json::Value& object, std::initializer_list<std::string_view> keys, const json::Value& empty) {
  auto* members = object.get<json::Object>();
  for (const std::string_view key : keys) {
    if (members != nullptr && object.find(key) == nullptr) members->push_back({std::string(key), empty});
  }
}

void add_missing_lists(json::Value& document) {
  for (auto& [key, section] : *document.get<json::Object>()) {
    if (key == "network") add_missing(section, {"allowedDomains", "deniedDomains"}, json::Array{});
    if (key == "filesystem") add_missing(section, {"denyRead", "allowWrite", "denyWrite"}, json::Array{});
  }
}

}  // namespace

Result<LoadedSettings> read_settings(json::Value document, std::string_view source, Program program, Tls tls) {
  if (document.get<json::Object>() == nullptr) {
    return failure(source, not_an_object);
  }
  schema::Report report(source);
  Settings settings = schema::read_document(document, program, tls, report);
  if (!report.errors.empty()) return failure(report);
  if (program == Program::launcher) add_missing_lists(document);
  return LoadedSettings{std::move(settings), std::move(document), report.warnings.lines()};
}

Result<WorkloadSettings> read_workload(const json::Value& document, const Settings& surroundings,
                                       std::vector<std::string>& warnings) {
  schema::Report report("the workload");
  WorkloadSettings workload = schema::read_added_workload(document, surroundings, report);
  if (!report.errors.empty()) return failure(report);
  std::ranges::move(report.warnings.lines(), std::back_inserter(warnings));
  return workload;
}

Result<json::Value> parse_document(std::string_view bytes, std::string_view file_name) {
  const auto text = decode_text(bytes);
  if (!text) return failure(file_name, text.error());
  if (trimmed(*text, " \t\n").empty()) {
    return failure(file_name, "the file is empty; srt-settings(5) begins with an example");
  }
  const Syntax syntax = syntax_of(file_name);
  auto document = syntax == Syntax::yaml ? parse_yaml(*text) : json::parse(*text);
  if (!document) return failure(file_name, document.error(), syntax_hint(*text, document.error(), syntax));
  return std::move(*document);
}

Result<LoadedSettings> parse_settings(std::string_view bytes, std::string_view file_name, Program program) {
  if (bytes.size() > max_size_for(program)) {
    return failure(file_name, fmt::format("larger than the limit of {} bytes", max_size_for(program)));
  }
  auto document = parse_document(bytes, file_name);
  if (!document) return failure_of(document);
  return read_whole_file(std::move(*document), file_name, program, Tls::as_settings_say);
}

Result<LoadedSettings> read_whole_file(json::Value document, std::string_view source, Program program, Tls tls) {
  if (program == Program::launcher) add_missing(document, {"network", "filesystem"}, json::Object{});
  return read_settings(std::move(document), source, program, tls);
}

Result<std::vector<std::string>> check_part(json::Value document, std::string_view source, Program program) {
  if (document.get<json::Object>() == nullptr) return failure(source, not_an_object);
  add_missing(document, {"network", "filesystem"}, json::Object{});
  schema::Report report(source);
  std::ignore = schema::read_keys(document, program, report);
  if (!report.errors.empty()) return failure(report);
  return report.warnings.lines();
}

Result<json::Value> load_document(const std::string& path, FileReader& read, Program program) {
  const auto bytes = read(path, max_size_for(program));
  if (bytes) return parse_document(*bytes, path);
  const std::string& cause = bytes.error().message;  // It may name a file.
  return failure(path, schema::printable(cause, cause.size()));
}

Result<LoadedSettings> load_settings(const std::string& path, FileReader& read, Program program) {
  auto document = load_document(path, read, program);
  if (!document) return failure_of(document);
  return read_whole_file(std::move(*document), path, program, Tls::as_settings_say);
}

}  // namespace srt
