#include "proxy/credentials/source.hpp"

#include <cstdlib>

#include "base/utf8.hpp"
#include "policy/fields.hpp"

namespace srt {
namespace {

Result<std::string> checked(std::string_view text) {
  text = without_byte_order_mark(text);
  text = trimmed(text, " \t\r\n");
  if (text.empty()) return fail("it is empty");
  if (text.size() > Source::max_size) return fail("it is over {} bytes", Source::max_size);
  if (has_control(text)) return fail("it has a second line or a control character, or is in UTF-16");
  return std::string(text);
}

Result<std::string> secret_in(const Result<std::string>& content) { return content ? checked(*content) : content; }

}  // namespace

Source::Source(const InjectEntry& entry) {
  if (entry.file) {
    file_ = std::make_shared<File>(*entry.file, max_size, secret_in);
    catch_up();
  } else if (entry.value) {
    value_ = checked(*entry.value);
  } else if (const char* text = std::getenv(entry.variable->c_str())) {
    value_ = checked(text);
  } else {
    value_ = fail("it is not set");
  }
}

bool Source::catch_up() {
  if (!file_) return false;
  Result<std::string> next = *file_->latest();
  const bool same = next && value_ && *next == *value_;
  value_ = std::move(next);
  return !same;
}

}  // namespace srt
