#pragma once

#include <chrono>
#include <span>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "policy/settings/appliance.hpp"

namespace srt {

// A JSON Web Token (RFC 7519) as a client gave it. Nothing in it is true until its signature has been verified.
struct Token {
  static constexpr std::size_t max_size = 16 * kib;

  // Whether a password is meant as one.
  [[nodiscard]] static bool is_shaped_like(std::string_view text);
  // No error quotes any of it.
  [[nodiscard]] static Result<Token> parse(std::string_view text);

  [[nodiscard]] Result<> check_time(std::chrono::sys_seconds now) const;
  // Its issuer, its audience and the other claims that the settings ask for.
  [[nodiscard]] bool meets(const TokenSettings& settings) const;
  // A text, or those of a list. Numbers and truth values are given as JSON.
  [[nodiscard]] std::vector<std::string> values_at(std::span<const std::string> path) const;

  std::string algorithm;
  std::string key_id;  // Empty if it names none.
  std::string signed_text;
  std::string signature;
  json::Value claims;
  std::string issuer;
  std::string subject;
  std::vector<std::string> audiences;
  std::chrono::sys_seconds not_before;
  std::chrono::sys_seconds expiry;
};

}  // namespace srt
