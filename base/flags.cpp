#include "base/flags.hpp"

#include <algorithm>

#include "base/near_miss.hpp"
#include "base/text.hpp"

namespace srt {
namespace {

constexpr int first_long_code = 256;

// What precedes any `=`, less the dashes in front. With one behind, getopt would take it for an abbreviation.
std::string_view name_in(std::string_view word) {
  while (word.starts_with('-')) word.remove_prefix(1);
  return take_until(word, '=');
}

// Whatever follows may be a value, as when a unit file or a script has made one argument of the two.
std::string_view start_that_could_be_a_flag(std::string_view word) {
  return {word.begin(), std::ranges::find_if_not(word, [](char c) { return is_alnum(c) || c == '-' || c == '_'; })};
}

bool starts_with_long_dash(std::string_view word) { return word.starts_with("\u2013") || word.starts_with("\u2014"); }

std::string synopsis(const Flag& flag) {
  const std::string letter = flag.letter != 0 && *flag.name != '\0' ? fmt::format("-{}, ", flag.letter) : "";
  const auto* indent = flag.letter == 0 ? "    " : "";
  return fmt::format("{}{}{} {}", indent, letter, flag.spelling(), flag.value);
}

std::unexpected<Error> lacks_value(const Flag& flag) {
  return fail("{0} needs a value, as in {0} {1}", flag.spelling(), flag.value);
}

}  // namespace

std::string Flag::spelling() const { return *name != '\0' ? fmt::format("--{}", name) : fmt::format("-{}", letter); }

std::string help_for(std::span<const Flag> flags) {
  std::size_t width = 0;
  for (const Flag& flag : flags) width = std::max(width, synopsis(flag).size());
  std::string text;
  for (const Flag& flag : flags) text += fmt::format("  {:{}}  {}\n", synopsis(flag), width, flag.help);
  return text;
}

FlagReader::FlagReader(std::span<char* const> argv, std::span<const Flag> flags) : argv_(argv), flags_(flags) {
  int code = first_long_code;
  for (const Flag& flag : flags) {
    const int argument = flag.value.empty() ? no_argument : required_argument;
    if (*flag.name != '\0') table_.push_back({flag.name, argument, nullptr, code});
    if (flag.letter != 0) letters_.append(1, flag.letter).append(flag.value.empty() ? "" : ":");
    ++code;
  }
  table_.push_back({});
  optind = 0;  // Makes getopt start afresh, which this call does on no words.
  getopt_long(1, argv.data(), letters_.c_str(), table_.data(), nullptr);
}

bool FlagReader::at_end() {
  if (!past_options_ && position_ < argv_.size() && std::string_view(argv_[position_]) == "--") {
    past_options_ = true;
    ++position_;
  }
  return position_ >= argv_.size();
}

Result<FlagReader::Item> FlagReader::next() {
  if (at_end()) return fail("an argument is missing");
  const std::string_view word = argv_[position_];
  if (!past_options_ && starts_with_long_dash(word)) {
    return fail("argument {} starts with a typographic dash; type two hyphens in its place", position_);
  }
  if (past_options_ || !word.starts_with('-') || word == "-") return Item{std::nullopt, word, position_++};

  // An abbreviation would come to mean something else when a flag is added, and -settings is not -s ettings.
  const bool is_a_name = find(name_in(word)) != nullptr;
  if (word.starts_with("--") != is_a_name) return unknown(word);
  return take_option(word);
}

Result<FlagReader::Item> FlagReader::take_option(std::string_view word) {
  optind = static_cast<int>(position_);
  const int code = getopt_long(static_cast<int>(argv_.size()), argv_.data(), letters_.c_str(), table_.data(), nullptr);
  const std::size_t position = std::exchange(position_, optind);

  const int meant = code == ':' || code == '?' ? optopt : code;
  const auto flag = meant >= first_long_code ? flags_.begin() + (meant - first_long_code)
                                             : std::ranges::find(flags_, meant, &Flag::letter);
  if (meant == 0 || flag == flags_.end()) return unknown(word, static_cast<char>(meant));
  if (code == '?') return fail("{} takes no value", flag->spelling());
  if (code == ':') return lacks_value(*flag);

  const std::string_view value = flag->value.empty() ? "" : optarg;
  const bool is_an_option = value == "--" || (value.starts_with("--") && find(name_in(value)) != nullptr);
  if (is_an_option && position_ == position + 2 && !flag->takes_any_text) return lacks_value(*flag);
  return Item{flag - flags_.begin(), value, position};
}

const Flag* FlagReader::find(std::string_view name) const {
  const auto found = std::ranges::find(flags_, name, &Flag::name);
  return name.empty() || found == flags_.end() ? nullptr : &*found;
}

std::unexpected<Error> FlagReader::unknown(std::string_view word, char letter) const {
  std::vector<std::string_view> names;
  for (const Flag& flag : flags_) {
    if (*flag.name != '\0') names.emplace_back(flag.name);
  }
  const std::string_view start = start_that_could_be_a_flag(word);
  const auto meant = near_miss(name_in(start), names);
  if (!meant && letter != 0) return fail("unknown option -{}", letter);  // A letter's value follows it directly.
  const bool is_whole = start == take_until(word, '=');
  return fail("unknown option {}{}{}", start, is_whole ? "" : "...",
              meant ? fmt::format("; did you mean --{}?", *meant) : "");
}

}  // namespace srt
