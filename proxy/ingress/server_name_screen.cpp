#include "proxy/ingress/server_name_screen.hpp"

#include "base/frame.hpp"

namespace srt {
namespace {

using Finding = tls::HelloReader::Finding;

enum RecordType : char { change_cipher_spec = 20, alert = 21, handshake = 22, application_data = 23 };
constexpr std::size_t record_header_size = 5;
constexpr std::size_t alert_size = record_header_size + 2;

// A ServerHello whose random value starts like this asks for another hello (RFC 8446, section 4.1.3).
constexpr std::string_view retry_mark = "\xcf\x21\xad\x74\xe5\x9a\x61\x11";
constexpr std::size_t random_at = record_header_size + 4 + 2;

}  // namespace

bool ServerNameScreen::inspect(std::string_view bytes, std::string& passed) {
  while (!bytes.empty()) {
    if (record_left_ == 0 && record_header_.empty() && !hello_) begin_record(bytes.front());
    if (done()) break;
    const std::string_view part = take_from_record(bytes);
    if (!hello_) {
      passed += part;
      continue;
    }
    const Finding finding = hello_->feed(part);
    if (finding == Finding::need_more) continue;
    if (!accepts(finding)) return false;
    passed += hello_->bytes_fed();
    hello_.reset();
    if (!std::exchange(is_opening_, false) || finding == Finding::not_tls) hello_may_follow_ = false;
  }
  passed += bytes;
  return true;
}

void ServerNameScreen::begin_record(char type) {
  if (is_opening_ || (type == handshake && hello_may_follow_)) hello_ = std::make_unique<tls::HelloReader>();
  if (is_opening_) return;
  if (type < change_cipher_spec || type > application_data) hello_may_follow_ = false;  // No server reads past it.
}

std::string_view ServerNameScreen::take_from_record(std::string_view& bytes) {
  const auto part = bytes.substr(0, record_left_ > 0 ? record_left_ : record_header_size - record_header_.size());
  bytes.remove_prefix(part.size());
  if (record_left_ > 0) {
    record_left_ -= part.size();
    return part;
  }
  record_header_ += part;
  if (record_header_.size() == record_header_size) {
    record_left_ = uint16_at(record_header_, 3);
    record_header_.clear();
  }
  return part;
}

void ServerNameScreen::note_answer(std::string_view bytes) {
  constexpr std::size_t needed = random_at + retry_mark.size();
  if (is_opening_) return;
  for (; !bytes.empty() && answer_.size() < needed; bytes.remove_prefix(1)) {
    answer_ += bytes.front();
    if (answer_.front() == alert && answer_.size() == alert_size) answer_.clear();  // Some warn of a name they lack.
  }
  if (answer_.size() == needed && !answer_.ends_with(retry_mark)) hello_may_follow_ = false;
}

bool ServerNameScreen::accepts(Finding finding) {
  if (finding == Finding::no_name || (finding == Finding::not_tls && is_opening_)) return true;
  return judge_(finding == Finding::name ? std::optional<std::string_view>(hello_->server_name()) : std::nullopt);
}

}  // namespace srt
