#include "policy/settings/profiles.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "policy/settings/combine.hpp"
#include "policy/settings/report.hpp"

namespace srt {
namespace {

constexpr std::size_t max_profiles = 256;
constexpr std::size_t max_profile_depth = 16;

struct ShippedProfile {
  std::string_view name, text;
};

constexpr auto shipped_profiles = std::to_array<ShippedProfile>({
#include "policy/settings/shipped_profiles.inc"
});

// A profile that has been found.
struct Profile {
  std::string label;
  std::string path;  // Empty if it is shipped.
  json::Value document;
};

// Removes the key from the document.
Result<std::vector<std::string>> take_extends(json::Value& document, std::string_view source) {
  const json::Value* given = document.find("extends");
  if (given == nullptr) return {};
  const auto* list = given->get<json::Array>();
  std::vector<std::string> names;
  for (const json::Value& item : list != nullptr ? std::span(*list) : std::span(given, 1)) {
    const auto* name = item.get<std::string>();
    if (name == nullptr || name->empty() || name->contains('\0'))
      return fail("{}: extends: must be the name or the path of a profile, or a list of them", source);
    names.push_back(*name);
  }
  std::erase_if(*document.get<json::Object>(), [](const json::Member& member) { return member.key == "extends"; });
  return names;
}

std::string directory_part(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

// It keeps a slash, which no shipped profile's name has.
std::string path_of(const std::string& name, const std::string& directory, const std::string& home) {
  if (name.starts_with("~/")) return home + name.substr(1);
  if (name.starts_with('/') || directory.empty()) return name;
  return directory + name.substr(name.starts_with("./") ? 2 : 0);
}

class ProfileLoader {
 public:
  ProfileLoader(const SettingsSources& sources, FileReader& read, Program program)
      : sources_(sources), read_(read), program_(program) {}

  // `namer` is what names them, or null for the command line.
  Result<> add_all(std::span<const std::string> names, const Profile* namer) {
    for (const std::string& name : names) {
      Result<Profile> profile = find(name, namer != nullptr ? directory_part(namer->path) : "");
      if (!profile)
        return fail("{}: {}", namer != nullptr ? namer->label + ": extends" : "--profile", profile.error().message);
      if (auto added = add(std::move(*profile)); !added) return added;
    }
    return {};
  }

  Result<> add_part(const Profile& part, const std::string& as_profile) {
    auto warnings = check_part(part.document, part.label, program_);
    if (!warnings) return failure_of(warnings);
    std::ranges::move(*warnings, std::back_inserter(warnings_));
    combination_.add(part.document, as_profile);
    return {};
  }

  Result<LoadedSettings> finish(Tls tls) {
    constexpr std::string_view source = "the settings with their profiles";
    if (auto checked = combination_.check(); !checked) return failure_of(checked);
    json::Value document = combination_.take_document();
    const auto given_already = check_part(document, source, program_).value_or(std::vector<std::string>());
    auto loaded = read_whole_file(std::move(document), source, program_, tls);
    if (!loaded) return loaded;
    std::erase_if(loaded->warnings,
                  [&](const std::string& line) { return std::ranges::count(given_already, line) > 0; });
    loaded->warnings.insert(loaded->warnings.begin(), warnings_.begin(), warnings_.end());
    loaded->contributions = combination_.take_contributions();
    loaded->settings.profile_files = std::move(files_);
    return loaded;
  }

 private:
  Result<> add(Profile profile) {
    if (std::ranges::count(under_way_, profile.label) > 0) return fail("{}: extends itself", profile.label);
    if (under_way_.size() == max_profile_depth)
      return fail("{}: extends goes over {} levels deep", profile.label, max_profile_depth);
    if (!seen_.insert(profile.label).second) return {};
    if (seen_.size() > max_profiles) return fail("there are over {} profiles", max_profiles);
    if (!profile.path.empty()) files_.push_back(profile.path);
    auto names = take_extends(profile.document, profile.label);
    under_way_.push_back(profile.label);
    Result<> added = names ? add_all(*names, &profile) : failure_of(names);
    under_way_.pop_back();
    return added ? add_part(profile, profile.label) : added;
  }

  // A name is never looked for in the working directory, which may be anybody's.
  [[nodiscard]] Result<Profile> find(const std::string& name, const std::string& directory) const {
    if (name.starts_with("~/") && sources_.home.empty()) return fail("HOME is not an absolute path");
    if (name.contains('/')) return from_file(path_of(name, directory, sources_.home));
    const std::string own =
        sources_.profile_directory.empty() ? "" : fmt::format("{}/{}.yaml", sources_.profile_directory, name);
    const bool is_own = !own.empty() && read_(own, max_settings_size);
    const auto* shipped = std::ranges::find(shipped_profiles, name, &ShippedProfile::name);
    if (shipped == shipped_profiles.end()) return is_own ? from_file(own) : unknown(name, own);
    if (is_own) return fail("{} has the name of a shipped profile; rename it", own);
    auto document = parse_document(shipped->text, name + ".yaml");
    if (!document) return failure_of(document);
    return Profile{name, "", std::move(*document)};
  }

  [[nodiscard]] Result<Profile> from_file(const std::string& path) const {
    auto document = load_document(path, read_, program_);
    if (!document) return failure_of(document);
    return Profile{path, path, std::move(*document)};
  }

  [[nodiscard]] static Result<Profile> unknown(const std::string& name, const std::string& own) {
    std::string names;
    for (const ShippedProfile& each : shipped_profiles) names.append(names.empty() ? "" : ", ").append(each.name);
    const std::string shown = schema::printable(name, 256);
    return fail("{} is none of the shipped profiles ({}){}; for a file, write ./{}", shown, names,
                own.empty() ? "" : fmt::format(", and {} cannot be read", schema::printable(own, 1024)), shown);
  }

  const SettingsSources& sources_;
  FileReader& read_;
  Program program_;
  Combination combination_;
  std::set<std::string> seen_;
  std::vector<std::string> under_way_, files_, warnings_;
};

}  // namespace

std::vector<std::string> with_what_they_extend(std::vector<std::string> files, const std::string& home,
                                               FileReader& read) {
  for (std::size_t at = 0; at < files.size(); ++at) {
    auto document = load_document(files[at], read, Program::launcher);
    const auto names = document ? take_extends(*document, files[at]) : failure_of(document);
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      std::string path = path_of(name, directory_part(files[at]), home);
      if (name.contains('/') && std::ranges::count(files, path) == 0 && files.size() < max_profiles * max_profile_depth)
        files.push_back(std::move(path));
    }
  }
  return files;
}

Result<LoadedSettings> load_with_profiles(const SettingsSources& sources, FileReader& read, Program program, Tls tls) {
  Profile file{sources.file.value_or("built-in settings"), sources.file.value_or("")};
  auto document = sources.file ? load_document(*sources.file, read, program) : json::Value(json::Object());
  if (!document) return failure_of(document);
  file.document = std::move(*document);
  auto names = take_extends(file.document, file.label);
  if (!names) return failure_of(names);
  if (names->empty() && sources.profiles.empty())
    return read_whole_file(std::move(file.document), file.label, program, tls);

  ProfileLoader loader(sources, read, program);
  Result<> added = loader.add_all(*names, &file);
  if (added) added = loader.add_all(sources.profiles, nullptr);
  if (added) added = loader.add_part(file, "");
  return added ? loader.finish(tls) : failure_of(added);
}

}  // namespace srt
