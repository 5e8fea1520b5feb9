#include "proxy/request/aws_error.hpp"

#include "base/frame.hpp"
#include "base/json.hpp"
#include "base/utf8.hpp"
#include "proxy/credentials/sigv4.hpp"

namespace srt {
namespace {

std::string_view aws_code_for(int status) {
  if (status >= 500) return "ServiceUnavailable";
  if (status == 429) return "Throttling";
  return status == 403 ? "AccessDenied" : "InvalidRequest";
}

std::string as_xml_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      default: append_utf8(result, c == 0xfffe || c == 0xffff ? replacement_character : c);  // XML forbids those.
    }
  }
  return result;
}

AwsError xml_error(std::string_view before, std::string_view after, std::string_view code, std::string_view message) {
  return {
      {{"Content-Type", "application/xml"}},
      fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>{}<Error><Code>{}</Code><Message>{}</Message></Error>{})",
                  before, code, as_xml_text(message), after)};
}

AwsError json_error(const std::string& type, std::string_view message) {
  return {{{"Content-Type", "application/json"}, {"X-Amzn-ErrorType", type}},
          json::to_text(json::Object{{"__type", type}, {"message", message}})};
}

AwsError cbor_error(std::string_view type, std::string_view message) {
  constexpr char map_of_two = '\xa2';
  constexpr char text_with_long_size = '\x7a';
  std::string body(1, map_of_two);
  for (const std::string_view text : std::initializer_list<std::string_view>{"__type", type, "message", message}) {
    body += text_with_long_size;
    append_frame(body, text);
  }
  return {{{"Content-Type", "application/cbor"}, {"Smithy-Protocol", "rpc-v2-cbor"}}, std::move(body)};
}

bool is_query_protocol(const http::Head& request) {
  const std::string* type = request.find("content-type");
  if (type != nullptr && starts_with_ignoring_case(*type, "application/x-www-form-urlencoded")) return true;
  return std::ranges::count(sigv4::parameters_of(request.target), "Action", &sigv4::Parameters::value_type::first) > 0;
}

}  // namespace

std::optional<AwsError> aws_error_for(const http::Head& request, int status, std::string_view message) {
  const auto claim = sigv4::claim_of(request);
  if (!claim) return std::nullopt;
  const std::string& service = claim->service;
  const std::string_view code = aws_code_for(status);
  if (request.has_item("smithy-protocol", "rpc-v2-cbor")) return cbor_error(fmt::format("{}Exception", code), message);
  if (service == "ec2") return xml_error("<Response><Errors>", "</Errors></Response>", code, message);

  const bool is_s3_control = sigv4::is_s3(service) && request.find("x-amz-account-id") != nullptr;
  if (sigv4::is_s3(service) && !is_s3_control) return xml_error("", "", code, message);
  if (is_s3_control || service == "route53" || service == "cloudfront" || is_query_protocol(request)) {
    return xml_error("<ErrorResponse>", "</ErrorResponse>", code, message);
  }
  return json_error(fmt::format("{}Exception", code), message);
}

}  // namespace srt
