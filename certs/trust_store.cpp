#include "certs/trust_store.hpp"

#include <dirent.h>
#include <openssl/err.h>
#include <openssl/x509.h>

#include <cstdlib>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "base/text.hpp"
#include "certs/pem.hpp"
#include "policy/trust_files.hpp"

namespace srt::certs {
namespace {

bool is_hashed_name(std::string_view name) {
  return name.size() == 10 && name.ends_with(".0") && std::ranges::all_of(name.substr(0, 8), is_hex_digit);
}

bool has_hashed_names(const char* directory) {
  DIR* listing = opendir(directory);
  if (listing == nullptr) return false;
  const dirent* entry = readdir(listing);
  while (entry != nullptr && !is_hashed_name(entry->d_name)) entry = readdir(listing);
  const bool found = entry != nullptr;
  closedir(listing);
  return found;
}

std::string system_bundle() {
  for (const char* path : trust_files::bundles) {
    if (auto pem = read_file(path, trust_files::max_size)) return std::move(*pem);
  }
  return "";
}

Result<std::string> read_certificates(const std::string& path) {
  auto pem = read_named_file(path, trust_files::max_size);
  if (!pem) return fail("{}: {}", path, pem.error().message);
  if (auto first = first_certificate(*pem); !first) return fail("{}: {}", path, first.error().message);
  return *pem + '\n';
}

}  // namespace

Result<Roots> Roots::read(const std::vector<std::string>& required_files, std::vector<std::string>& warnings) {
  Roots roots;
  for (const std::string& path : required_files) {
    auto pem = read_certificates(path);
    if (!pem) return failure_of(pem);
    roots.pem_ += *pem;
  }
  for (const char* variable : trust_files::variables) {
    const char* path = std::getenv(variable);
    if (path == nullptr || *path == '\0') continue;
    if (const auto pem = read_certificates(path)) {
      roots.pem_ += *pem;
    } else {
      warnings.push_back(fmt::format("{} is ignored: {}", variable, pem.error().message));
    }
  }
  // The directory costs nothing until a root is needed, and then only that one is decoded.
  roots.uses_hashed_directory_ = has_hashed_names(trust_files::hashed_directory);
  if (!roots.uses_hashed_directory_) roots.pem_ += system_bundle();
  return roots;
}

// Whatever fails here leaves fewer roots, and so can only refuse more.
Owned<X509_STORE> Roots::make_store() const {
  Owned<X509_STORE> store(X509_STORE_new());
  if (!store) return store;
  for (const auto& certificate : readable_certificates(pem_)) X509_STORE_add_cert(store.get(), certificate.get());
  if (uses_hashed_directory_) {
    X509_LOOKUP* lookup = X509_STORE_add_lookup(store.get(), X509_LOOKUP_hash_dir());
    if (lookup != nullptr) X509_LOOKUP_add_dir(lookup, trust_files::hashed_directory, X509_FILETYPE_PEM);
  }
  ERR_clear_error();
  return store;
}

}  // namespace srt::certs
