#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.hpp"
#include "decider/messages.hpp"

// Reads the decider's frames. No error quotes what it sent, which could hold a credential.
namespace srt::decider {

struct Ruling {
  std::uint64_t id;
  Verdict verdict;  // The last for this id, unless it is NeedBody.
};

[[nodiscard]] Result<Hello> parse_hello(std::string_view frame);
[[nodiscard]] Result<Ruling> parse_verdict(std::string_view frame);

// The grammar is not that of a settings file: one label is enough, and nothing has a second spelling but IPv6.
[[nodiscard]] Result<HostPattern> parse_list_entry(std::string_view text);

}  // namespace srt::decider
