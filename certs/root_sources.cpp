#include "certs/root_sources.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "certs/pem.hpp"
#include "policy/trust_files.hpp"

namespace srt::certs {
namespace {

namespace fs = std::filesystem;

Result<> add_directory(const std::string& path, std::vector<std::string>& texts) {
  std::string pem;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (!trust_files::is_hashed_name(entry->path().filename().native())) continue;
    if (const auto root = read_regular_file(entry->path(), trust_files::max_size)) pem.append(*root) += '\n';
    if (pem.size() > trust_files::max_size) return fail("it holds over {} MiB", trust_files::max_size / mib);
  }
  if (error) return fail("{}", errno_text(error.value()));
  if (!has_root_block(pem)) return fail("no certificate there has a hashed name; run `openssl rehash` on it");
  texts.push_back(std::move(pem));
  return {};
}

void add_system_bundle(std::vector<std::string>& texts) {
  for (const char* path : trust_files::bundles) {
    auto pem = read_regular_file(path, trust_files::max_size);
    if (pem && has_root_block(*pem)) return texts.push_back(std::move(*pem));
  }
}

}  // namespace

Result<std::shared_ptr<Roots>> RootSources::read(Pace pace, std::vector<std::string>& warnings) {
  Texts texts;
  add_system_bundle(texts);
  for (const std::string& path : required_files_) {
    if (auto added = add_file(path, texts); !added) return fail("{}: {}", path, added.error().message);
  }
  add_variables(texts, warnings);
  if (pace == Pace::on_demand) return std::make_shared<Roots>(std::move(texts), trust_files::hashed_directory);

  std::ignore = add_directory(trust_files::hashed_directory, texts);  // Many systems have only a bundle.
  if (texts.empty()) warnings.emplace_back(trust_files::none_found);
  auto roots = std::make_shared<Roots>(std::move(texts), "");
  roots->prepare();
  return roots;
}

Result<> RootSources::add_file(const std::string& path, Texts& texts) {
  auto pem = piped_.contains(path) ? piped_.at(path) : read_named_file(path, trust_files::max_size);
  if (!pem) return failure_of(pem);
  if (std::error_code error; !fs::is_regular_file(path, error)) piped_.emplace(path, *pem);
  if (std::ranges::count(texts, *pem) > 0) return {};  // Several variables often name the system's bundle.
  if (auto checked = check_first_root(*pem); !checked) return checked;
  texts.push_back(std::move(*pem));
  return {};
}

void RootSources::add_variables(Texts& texts, std::vector<std::string>& warnings) {
  for (const trust_files::Variable& variable : trust_files::variables) {
    const char* value = std::getenv(variable.name);
    for (const std::string_view each : variable.paths_in(value != nullptr ? value : "")) {
      const std::string path(each);
      std::error_code error;
      if (fs::equivalent(path, trust_files::hashed_directory, error)) continue;
      const Result<> added = fs::is_directory(path, error) ? add_directory(path, texts) : add_file(path, texts);
      if (!added) warnings.push_back(fmt::format("{} is ignored: {}: {}", variable.name, path, added.error().message));
    }
  }
}

}  // namespace srt::certs
