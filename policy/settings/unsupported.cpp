// A rule that nothing enforces must not look as if it held, so a file that sets one of these keys is refused.
#include <array>

#include "base/text.hpp"
#include "policy/settings/schema.hpp"

namespace srt::schema {
namespace {

struct Unsupported {
  std::string_view key;
  std::string_view harmless;  // The value, as JSON, that asks for what happens anyway; empty if none does.
};

constexpr std::array unsupported_keys = std::to_array<Unsupported>({
    {"network.allowLocalPorts", "[]"},
    {"network.transparent", "false"},
});

const json::Value* find_dotted(const json::Value& document, std::string_view key) {
  const json::Value* value = &document;
  while (value != nullptr && !key.empty()) value = value->find(take_until(key, '.'));
  return value;
}

}  // namespace

void refuse_unsupported(const json::Value& document, Report& report) {
  for (const auto& [key, harmless] : unsupported_keys) {
    const auto* value = find_dotted(document, key);
    if (value != nullptr && json::to_text(*value) != harmless) {
      report.errors.add(key, "is unsupported: this version cannot enforce it");
    }
  }
}

}  // namespace srt::schema
