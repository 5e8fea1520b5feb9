#include "proxy/admin/calls.hpp"

#include "policy/percent.hpp"
#include "policy/timestamp.hpp"

namespace srt {
namespace {

constexpr std::string_view collection = "/v1/workloads";
constexpr std::size_t max_page_entries = 1000;
constexpr std::size_t max_page_size = 1 * mib;

OrRejection<AdminCall> parse_list(std::string_view query) {
  AdminCall call;
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    const std::string_view key = take_until(value, '=');
    if (key == "after") {
      call.name = percent_decoded(value);
      if (!call.name.empty() && !is_name(call.name)) return reject(400, "after: must be the name of a workload");
    } else if (key == "limit") {
      call.limit = parse_unsigned(value).value_or(0);
      if (call.limit == 0 || call.limit > max_page_entries)
        return reject(400, fmt::format("limit: must be from 1 to {}", max_page_entries));
    } else {
      return reject(400, "the list takes only after and limit");
    }
  }
  return call;
}

}  // namespace

OrRejection<AdminCall> AdminCall::parse(std::string_view method, std::string_view target) {
  const std::string_view path = take_until(target, '?');
  if (path == collection) return method == "GET" ? parse_list(target) : reject(405, "GET");
  if (!path.starts_with(collection) || path[collection.size()] != '/')
    return reject(404, "try /v1/workloads, or /v1/workloads/NAME");
  if (method != "GET" && method != "PUT" && method != "DELETE") return reject(405, "GET, PUT, DELETE");
  AdminCall call{method == "GET"   ? Kind::get
                 : method == "PUT" ? Kind::put
                                   : Kind::remove,
                 percent_decoded(path.substr(collection.size() + 1))};
  if (!is_name(call.name)) return reject(400, "name: must be 1 to 64 ASCII letters, digits, -, _ and .");
  if (!target.empty()) return reject(400, "a workload's path takes no query");
  return call;
}

// The document is an object with at least one member.
std::string describe(const WorkloadEntry& entry) {
  const std::string_view document = entry.without_secrets.empty() ? entry.document : entry.without_secrets;
  const std::string expiry = entry.expiry ? fmt::format(R"("expiresAt":"{}",)", timestamp(*entry.expiry)) : "";
  return fmt::format(R"({{"name":"{}",{}{})", entry.name, expiry, document.substr(1));
}

std::string describe_page(const Directory& directory, const AdminCall& call) {
  const std::vector<Directory::Entry> entries = directory.page(call.name, call.limit + 1);
  std::string text = R"({"workloads":[)";
  std::size_t shown = 0;
  for (; shown < std::min(entries.size(), call.limit) && text.size() < max_page_size; ++shown)
    text.append(shown > 0 ? "," : "").append(describe(*entries[shown]));
  return std::move(text) +
         (shown < entries.size() ? fmt::format(R"(],"next":"{}"}})", entries[shown - 1]->name) : "]}");
}

}  // namespace srt
