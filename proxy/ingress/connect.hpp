#pragma once

#include <optional>

#include "proxy/http/connection.hpp"
#include "proxy/ingress/tunnel.hpp"

namespace srt {

// Answers a CONNECT, and serves the requests inside if it is terminated. There is a tunnel if bytes are to pass unread.
Task<std::optional<Tunnel>> serve_connect(Client& client, http::Connection& connection, const http::Head& request);

}  // namespace srt
