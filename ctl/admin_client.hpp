#pragma once

#include "ctl/commands.hpp"

namespace srt::ctl {

// The flags that say where the admin API is.
[[nodiscard]] std::vector<Flag> connection_flags();

// Makes one request, and gives the body of a 2xx answer. It blocks.
[[nodiscard]] Result<std::string> call_admin_api(const CommandLine& line, std::string_view method,
                                                 std::string_view target, std::string_view body = {});

}  // namespace srt::ctl
