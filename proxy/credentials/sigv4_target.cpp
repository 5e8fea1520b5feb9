#include "proxy/credentials/sigv4_target.hpp"

#include <array>
#include <set>

#include "base/text.hpp"
#include "policy/percent.hpp"

namespace srt::sigv4 {
namespace {

using Tidying = PathForm::Tidying;
using Encoding = PathForm::Encoding;

std::string strictly_encoded(std::string_view text, std::string_view also_kept = {}) {
  return percent_encoded(
      text, [&](char c) { return is_alnum(c) || std::string_view("-_.~").contains(c) || also_kept.contains(c); });
}

std::string form_decoded(std::string text) {
  std::ranges::replace(text, '+', ' ');
  return percent_decoded(text);
}

std::string canonical_segment(std::string_view segment, Encoding encoding) {
  switch (encoding) {
    case Encoding::as_sent: return std::string(segment);
    case Encoding::again: return strictly_encoded(segment);
    case Encoding::once: return strictly_encoded(percent_decoded(segment));
    case Encoding::twice: return strictly_encoded(strictly_encoded(percent_decoded(segment)));
    case Encoding::once_with_slashes: return strictly_encoded(percent_decoded(segment), "/");
    case Encoding::once_with_spaces: return strictly_encoded(form_decoded(std::string(segment)));
  }
  std::unreachable();
}

std::vector<std::string_view> segments_of(std::string_view path, Tidying tidying) {
  if (path.starts_with('/')) path.remove_prefix(1);
  if (tidying == Tidying::none) return split(path, '/');
  const bool drops_empty = tidying == Tidying::dots_and_slashes;
  std::vector<std::string_view> segments;
  for (const std::string_view segment : split(path, '/')) {
    if (segment == ".." && !segments.empty()) segments.pop_back();
    if (segment != ".." && segment != "." && !(drops_empty && segment.empty())) segments.push_back(segment);
  }
  if (segments.empty() || (drops_empty && path.ends_with('/'))) segments.emplace_back();
  return segments;
}

std::string canonical_path(std::string_view target, PathForm form) {
  std::string path;
  for (const std::string_view segment : segments_of(take_until(target, '?'), form.tidying)) {
    path.append("/").append(canonical_segment(segment, form.encoding));
  }
  return path;
}

std::string canonical_query(std::string_view target, QueryForm form) {
  if (form == QueryForm::as_sent) {
    take_until(target, '?');
    return std::string(target);
  }
  const auto recoded = [form](const std::string& text) {
    if (form == QueryForm::only_sorted) return text;
    return strictly_encoded(form == QueryForm::plus_is_space ? form_decoded(text) : percent_decoded(text));
  };
  Parameters parameters = parameters_of(target);
  for (auto& parameter : parameters) parameter = {recoded(parameter.first), recoded(parameter.second)};
  std::ranges::sort(parameters);
  std::string query;
  for (const auto& [key, value] : parameters) query.append(query.empty() ? "" : "&").append(key + '=').append(value);
  return query;
}

std::vector<PathForm> path_forms_of(std::string_view target) {
  using enum Encoding;
  std::vector<PathForm> forms;
  std::set<std::string> results;
  for (const Tidying tidying : {Tidying::none, Tidying::dots, Tidying::dots_and_slashes}) {
    for (const Encoding encoding : {as_sent, again, once, twice, once_with_slashes, once_with_spaces}) {
      if (results.insert(canonical_path(target, {tidying, encoding})).second) forms.push_back({tidying, encoding});
    }
  }
  return forms;
}

}  // namespace

bool is_s3(std::string_view service) {
  constexpr std::array<std::string_view, 4> names = {"s3", "s3express", "s3-outposts", "s3-object-lambda"};
  return std::ranges::count(names, service) > 0;
}

TargetForm form_of_service(std::string_view service) {
  if (is_s3(service)) return {{Tidying::none, Encoding::once_with_spaces}, QueryForm::plus_is_space};
  return {{Tidying::dots_and_slashes, Encoding::again}, QueryForm::plus_is_space};
}

std::vector<TargetForm> forms_of(std::string_view target) {
  using enum QueryForm;
  const std::vector<PathForm> paths = path_forms_of(target);
  std::vector<TargetForm> forms;
  std::set<std::string> results;
  for (const QueryForm query : {plus_is_space, plus_is_plus, only_sorted, as_sent}) {
    if (!results.insert(canonical_query(target, query)).second) continue;
    for (const PathForm path : paths) forms.push_back({path, query});
  }
  return forms;
}

std::string canonical_target(std::string_view target, TargetForm form) {
  return canonical_path(target, form.path) + '\n' + canonical_query(target, form.query);
}

Parameters parameters_of(std::string_view target) {
  take_until(target, '?');
  Parameters parameters;
  for (std::string_view item : split(target, '&')) {
    if (item.empty()) continue;
    const std::string_view key = take_until(item, '=');
    parameters.emplace_back(key, item);
  }
  return parameters;
}

}  // namespace srt::sigv4
