#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "certs/roots.hpp"

namespace srt::certs {

// Where the roots are found: on the system, by the variables of `trust_files`, and in files that the operator names.
class RootSources {
 public:
  enum class Pace : std::uint8_t {
    ahead,      // For a server: no verification waits for a file.
    on_demand,  // For a single command, which meets few roots or none, and waits for us to start.
  };

  explicit RootSources(std::vector<std::string> required_files) : required_files_(std::move(required_files)) {}

  // Blocks. Fails unless each of the required files holds a certificate.
  [[nodiscard]] Result<std::shared_ptr<Roots>> read(Pace pace, std::vector<std::string>& warnings);

 private:
  using Texts = std::vector<std::string>;

  [[nodiscard]] Result<> add_file(const std::string& path, Texts& texts);
  void add_variables(Texts& texts, std::vector<std::string>& warnings);

  std::vector<std::string> required_files_;
  std::map<std::string, std::string> piped_;  // What came from each path that cannot be read twice.
};

}  // namespace srt::certs
