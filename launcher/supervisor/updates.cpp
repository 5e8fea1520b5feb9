#include "launcher/supervisor/updates.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt::launcher {

void UpdateReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const bool ends = bytes.contains('\n');
    const std::string_view part = take_until(bytes, '\n');
    too_long_ |= line_.size() + part.size() > max_settings_size;
    if (!too_long_) line_ += part;
    if (ends) end_line();
  }
}

void UpdateReader::finish() {
  if (!line_.empty() || too_long_) end_line();
}

void UpdateReader::end_line() {
  const std::string line = std::exchange(line_, {});
  ++lines_;
  if (std::exchange(too_long_, false)) {
    notice(fmt::format("is ignored: it is longer than {} bytes", max_settings_size));
    return;
  }
  const std::string_view text = without_byte_order_mark(line);
  if (trimmed(text, " \t\r").empty()) return;
  auto document = json::parse(text);
  if (!document) {
    notice("is ignored: its JSON is malformed");
    return;
  }
  auto loaded = read_settings(std::move(*document), "", Program::launcher, tls_);
  if (!loaded) {
    notice("is ignored: its settings are invalid (--dry-run says why, given them as a file)");
    return;
  }
  if (!loaded->warnings.empty()) notice("has keys that have no effect (--dry-run names them, given it as a file)");
  latest_ = std::move(loaded->document);
}

void UpdateReader::notice(std::string_view problem) {
  notices_.push_back(fmt::format("--control-fd: line {} {}", lines_, problem));
}

}  // namespace srt::launcher
