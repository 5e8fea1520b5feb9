#pragma once

#include <napi.h>
#include <srt/srt.hpp>

// Between JavaScript's values and the library's.
namespace srt::node {

using Arguments = const Napi::CallbackInfo&;

// These throw a TypeError for a value of another type.
[[nodiscard]] inline std::string text_of(const Napi::Value& value) { return value.As<Napi::String>(); }
[[nodiscard]] std::vector<std::string> texts_of(const Napi::Value& value);
[[nodiscard]] HttpHeaders headers_of(const Napi::Value& value);

[[nodiscard]] Napi::Array array_of(Napi::Env env, const auto& items, const auto& convert) {
  Napi::Array array = Napi::Array::New(env);
  for (const auto& item : items) array.Set(array.Length(), convert(item));
  return array;
}
[[nodiscard]] Napi::Array array_of(Napi::Env env, const std::vector<std::string>& texts);
// Each byte becomes one character, as in Node's own HTTP.
[[nodiscard]] Napi::Array array_of(Napi::Env env, const HttpHeaders& headers);

[[nodiscard]] Napi::Error error_from(Napi::Env env, const std::exception& failure);

// What `body` captures lives until the function is collected.
void define(Napi::Object object, const char* name, auto body) {
  const auto call = [body = std::move(body)](Arguments arguments) {
    try {
      return body(arguments);
    } catch (const Napi::Error&) {
      throw;
    } catch (const std::exception& failure) {
      throw error_from(arguments.Env(), failure);
    }
  };
  object.Set(name, Napi::Function::New(object.Env(), call, name));
}

}  // namespace srt::node
