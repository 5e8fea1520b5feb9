#pragma once

#include <stdexcept>
#include <string>

#define SRT_API __attribute__((visibility("default")))

namespace srt {

// The library's own business.
namespace library {
struct Access;
}

// What the library throws.
class SRT_API SandboxError : public std::runtime_error {
 public:
  enum class Code {
    invalid_config,  // The message has a line for each problem.
    invalid_argument,
    not_initialized,
    initialize_conflict,
    proxy_failed,  // It did not start, or has died.
    system,        // A program is missing, or a file cannot be made.
  };

  SandboxError(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  SandboxError(const SandboxError&) = default;
  SandboxError& operator=(const SandboxError&) = default;
  ~SandboxError() override;

  [[nodiscard]] Code code() const noexcept { return code_; }

 private:
  Code code_;
};

}  // namespace srt
