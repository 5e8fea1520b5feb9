#include "base/remedy.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/fd.hpp"

namespace srt {
namespace {

Failure with(Failure failure, std::string_view remedy) {
  if (!remedy.empty()) failure.error().message.append("; ").append(remedy);
  return failure;
}

bool is_absent(const std::string& path) { return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT; }
bool is_forbidden(const std::string& path, int mode) { return ::access(path.c_str(), mode) != 0 && errno == EACCES; }

bool is_directory(const std::string& path) {
  struct stat info{};
  return ::stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

std::string directory_of(const std::string& path) {
  return path.contains('/') ? path.substr(0, path.rfind('/') + 1) : "./";
}

std::string_view remedy_for_name(const std::string& path) {
  if (path.empty()) return "the name is empty, as from a variable that is not set";
  if (is_directory(path)) return "name a file in it";
  if (!is_absent(path)) return {};
  if (path.starts_with('~')) return "no shell has expanded the ~, so write the path in full";
  return path.contains('\\') ? "separate directories with /, not \\" : "";
}

// Notepad adds .txt, and Explorer hides it.
std::string remedy_for_absence(const std::string& path) {
  const std::string stem = path.substr(0, path.rfind('.'));
  for (const std::string& other : {path + ".txt", stem + ".yaml", stem + ".yml", stem + ".json"}) {
    if (::access(other.c_str(), F_OK) == 0) return fmt::format("did you mean {}?", other);
  }
  // Some keys start at the settings file and others at the working directory. The full path is true of both.
  std::error_code error;
  const std::string full = std::filesystem::absolute(path, error).string();
  return error || full == path ? "check the path" : "check the path, which in full is " + full;
}

}  // namespace

Failure with_remedy_for_reading(Failure failure, const std::string& path) {
  std::string remedy(remedy_for_name(path));
  if (remedy.empty() && is_absent(path)) remedy = remedy_for_absence(path);
  if (remedy.empty() && is_forbidden(path, R_OK)) {
    remedy = fmt::format("let user {} read it and enter the directories above it", ::getuid());
  }
  return with(std::move(failure), remedy);
}

Result<std::string> read_named_file(const std::string& path, std::size_t limit) {
  auto bytes = read_file(path, limit);
  if (!bytes) return with_remedy_for_reading(failure_of(bytes), path);
  return bytes;
}

Failure with_remedy_for_creating(Failure failure, const std::string& path) {
  std::string remedy(remedy_for_name(path));
  const std::string directory = directory_of(path);
  if (remedy.empty() && is_absent(directory)) remedy = fmt::format("create the directory {} first", directory);
  if (remedy.empty() && is_forbidden(is_absent(path) ? directory : path, W_OK)) {
    remedy = fmt::format("choose a place where user {} may write", ::getuid());
  }
  return with(std::move(failure), remedy);
}

Failure with_remedy_for_binding(Failure failure) {
  switch (errno) {
    case EADDRINUSE:
      return with(std::move(failure), "choose another port, or stop the program that has it (see ss -ltnp)");
    case EACCES: return with(std::move(failure), "a port below 1024 needs privilege, so choose a higher one");
    case EADDRNOTAVAIL: return with(std::move(failure), "choose an address of this machine (see ip address)");
    default: return failure;
  }
}

}  // namespace srt
