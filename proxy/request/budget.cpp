#include "proxy/request/phases.hpp"

namespace srt {

OrRefusal<> check_body_size(const WorkloadLimits& limits, std::uint64_t size) {
  if (limits.request_body_bytes == 0 || size <= limits.request_body_bytes) return {};
  return refuse(Cause::body_limit, fmt::format("a request's body may have at most {} bytes", limits.request_body_bytes),
                "limits.requestBodyBytes");
}

OrRefusal<> charge(Request& request, Duration now) {
  const Workload& workload = *request.attempt.workload;
  const http::Head& head = request.head;
  const std::uint64_t body_size = head.content_length.value_or(0);
  if (auto fits = check_body_size(workload.limits(), body_size); !fits || workload.limits().upload_bytes == 0)
    return fits;
  std::uint64_t size = head.method.size() + request.target.path.size();
  for (const Field& field : head.fields)
    size += equal_ignoring_case(field.name, "proxy-authorization") ? 0 : field.name.size() + field.value.size();
  return workload.account().budget.spend_upload(workload.limits(), now, size, body_size);
}

}  // namespace srt
