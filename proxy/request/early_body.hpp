#pragma once

#include "proxy/request/request.hpp"

namespace srt {

// Reads a request's body ahead of its verdict, and keeps it for the origin.
class EarlyBody final : public BodySource {
 public:
  EarlyBody(Request& request, Loop& loop, Duration stall) : request_(request), loop_(loop), stall_(stall) {}

  Task<Result<std::string>> read(std::size_t offset) override;

 private:
  Request& request_;
  Loop& loop_;
  Duration stall_;
};

}  // namespace srt
