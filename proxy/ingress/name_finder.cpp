#include "proxy/ingress/name_finder.hpp"

#include "base/text.hpp"
#include "policy/host.hpp"

namespace srt {

void NameFinder::feed(std::string_view bytes) {
  using Finding = tls::HelloReader::Finding;
  fed_ += bytes;
  if (fed_.empty()) return;
  if (!is_alnum(fed_.front())) {
    const Finding finding = hello_.feed(bytes);
    if (finding != Finding::need_more) finish(finding == Finding::name ? hello_.server_name() : "");
    return;
  }
  const auto head = request_.read_head(bytes);
  if (head && !*head) return;
  const std::string* host = head ? (*head)->find("host") : nullptr;
  const auto parts = host != nullptr ? Authority::split(*host) : std::nullopt;
  finish(parts ? parts->host : "");
}

void NameFinder::finish(std::string_view name) {
  done_ = true;
  if (const auto host = Host::parse(name); !host || !host->address()) name_ = name;
}

}  // namespace srt
