#include "libsrt/node/addon/values.hpp"

#include <array>

namespace srt::node {

std::vector<std::string> texts_of(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<std::string> texts(array.Length());
  for (std::uint32_t index = 0; index < texts.size(); ++index) texts[index] = text_of(array[index]);
  return texts;
}

HttpHeaders headers_of(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  HttpHeaders headers;
  for (std::uint32_t index = 0; index < array.Length(); ++index) {
    const std::vector<std::string> pair = texts_of(array[index]);
    headers.emplace_back(pair.at(0), pair.at(1));
  }
  return headers;
}

Napi::Array array_of(Napi::Env env, const std::vector<std::string>& texts) {
  return array_of(env, texts, [&](const std::string& text) { return Napi::String::New(env, text); });
}

Napi::Array array_of(Napi::Env env, const HttpHeaders& headers) {
  const auto latin1 = [&](const std::string& bytes) {
    napi_value text = nullptr;
    if (napi_create_string_latin1(env, bytes.data(), bytes.size(), &text) != napi_ok) throw Napi::Error::New(env);
    return text;
  };
  return array_of(env, headers,
                  [&](const auto& header) { return array_of(env, std::array{header.first, header.second}, latin1); });
}

Napi::Error error_from(Napi::Env env, const std::exception& failure) {
  constexpr std::array codes{"invalid_config",      "invalid_argument", "not_initialized",
                             "initialize_conflict", "proxy_failed",     "system"};
  const auto* ours = dynamic_cast<const SandboxError*>(&failure);
  Napi::Error error = Napi::Error::New(env, failure.what());
  error.Set("code", codes.at(std::to_underlying(ours != nullptr ? ours->code() : SandboxError::Code::system)));
  return error;
}

}  // namespace srt::node
