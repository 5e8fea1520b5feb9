#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/protocol/http/message.hpp"

namespace srt {

// An error as an AWS service sends it. Its clients drop the text of any other.
struct AwsError {
  Fields fields;
  std::string body;
};

// In the protocol that `request` speaks. Empty if that carries no AWS signature.
[[nodiscard]] std::optional<AwsError> aws_error_for(const http::Head& request, int status, std::string_view message);

}  // namespace srt
