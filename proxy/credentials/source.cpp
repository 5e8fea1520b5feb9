#include "proxy/credentials/source.hpp"

#include <cstdlib>

#include "base/fd.hpp"
#include "policy/fields.hpp"

namespace srt {
namespace {

Result<std::string> checked(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = trimmed(text, " \t\r\n");
  if (text.empty()) return fail("it is empty");
  if (text.size() > Source::max_size) return fail("it is over {} bytes", Source::max_size);
  if (has_control(text)) return fail("it has a second line or a control character, or is in UTF-16");
  return std::string(text);
}

}  // namespace

Source::Source(const InjectEntry& entry) {
  if (entry.file) {
    file_.emplace(*entry.file);
    refresh();
  } else if (const char* text = std::getenv(entry.variable->c_str())) {
    value_ = checked(text);
  } else {
    value_ = fail("it is not set");
  }
}

bool Source::refresh() {
  if (!file_ || !file_->changed_now()) return false;
  Result<std::string> next = read_regular_file(file_->path(), max_size);
  if (next) next = checked(*next);
  if (!next) file_->try_again_later();
  const bool same = next && value_ && *next == *value_;
  value_ = std::move(next);
  return !same;
}

}  // namespace srt
