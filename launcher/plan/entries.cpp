#include "launcher/plan/entries.hpp"

#include <uninorm.h>

#include <array>
#include <span>

#include "base/text.hpp"
#include "launcher/rules/glob.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

std::vector<std::string_view> names_in(std::string_view text, bool literal) {
  auto names = split(text, '/');
  const bool is_bare = names.front() == "**";  // With no slash before it, it is an ordinary pattern.
  std::erase_if(names, [](std::string_view name) { return name.empty() || name == "."; });
  while (!literal && names.size() > (is_bare ? 1 : 0) && names.back() == "**") names.pop_back();
  return names;
}

std::string joined(std::span<const std::string_view> names) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : "/").append(name);
  return text;
}

std::string normalized(std::string_view name, uninorm_t form) {
  std::string text(name.size() * 3, '\0');  // No character grows more than that.
  std::size_t size = text.size();
  const auto* done = u8_normalize(form, reinterpret_cast<const std::uint8_t*>(name.data()), name.size(),
                                  reinterpret_cast<std::uint8_t*>(text.data()), &size);
  text.resize(done != nullptr ? size : 0);
  return text;
}

// An accented letter may be one character or two. Editors and systems differ, and Linux takes them for different names.
bool misses_by_its_accents(const std::string& directory, std::string_view name, const Files& files) {
  if (std::ranges::all_of(name, is_visible) || files.kind(join(directory, name)) != Kind::absent) return false;
  return std::ranges::any_of(std::array{UNINORM_NFC, UNINORM_NFD}, [&](uninorm_t form) {
    const std::string twin = normalized(name, form);
    const Kind kind = twin.empty() ? Kind::absent : files.kind(join(directory, twin));
    return kind != Kind::absent && kind != Kind::unknown;
  });
}

}  // namespace

Result<Readings> read_entry(const PathEntry& entry, Effect effect, const Caller& caller, const Files& files) {
  std::string_view text = entry.text;
  if (text.contains('\0')) return fail("a path in the settings holds a NUL character");
  std::string path = text.starts_with('/') ? "/" : caller.directory;
  if (text == "~" || text.starts_with("~/")) {
    if (caller.home.empty()) return fail("cannot resolve \"{}\": HOME is not an absolute path", text);
    path = join(caller.home, ".");  // The dot keeps `~` from counting as an entry that is a link.
    text.remove_prefix(1);
  }

  Readings readings;
  const auto names = names_in(text, entry.literal);
  for (auto name = names.begin(); name != names.end(); ++name) {
    const bool is_wild = !entry.literal && has_wildcard(*name);
    if (is_wild) readings.patterns.push_back({path, joined({name, names.end()})});
    if (effect == Effect::deny && !entry.literal && misses_by_its_accents(path, *name, files)) {
      return fail("\"{}\" would protect nothing: the name in {} encodes its accents differently; copy it from ls",
                  entry.text, path);
    }
    // The kernel finds nothing at `absent/../x`, but whoever denies it means `x`.
    const bool undoes_last = *name == ".." && effect == Effect::deny && files.kind(path) == Kind::absent;
    path = undoes_last ? std::string(parent_of(path)) : join(path, *name);
    if (readings.patterns.empty()) continue;

    const Kind kind = files.kind(path);
    const bool is_missing = is_wild && (kind == Kind::absent || kind == Kind::unknown);
    if (is_missing || (effect == Effect::allow && kind == Kind::link)) return readings;
  }
  readings.path = std::move(path);
  return readings;
}

}  // namespace srt::launcher
