#pragma once

#include <string>

#include "proxy/protocol/http/parser.hpp"
#include "proxy/tls/client_hello.hpp"

namespace srt {

// Finds the host that a client names in its first bytes: a TLS server name, or the Host of an HTTP/1.x request.
class NameFinder {
 public:
  explicit NameFinder(std::size_t max_head) : request_(http::Parser::Kind::request, max_head) {}

  // Takes the next bytes, until it is done.
  void feed(std::string_view bytes);

  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] const std::string& name() const { return name_; }  // Empty if there is none. An address is no name.
  [[nodiscard]] const std::string& bytes_fed() const { return fed_; }

 private:
  void finish(std::string_view name);

  tls::HelloReader hello_;
  http::Parser request_;
  std::string fed_;
  std::string name_;
  bool done_ = false;
};

}  // namespace srt
