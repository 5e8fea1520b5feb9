#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <utility>

#include "base/text.hpp"
#include "policy/credentials/spellings.hpp"

using namespace srt;

namespace {

using Entries = std::vector<Dictionary::Entry>;

void require_for_any_split(const Entries& entries, std::string_view text, std::string_view want) {
  const auto dictionary = std::make_shared<Dictionary>(entries);
  for (std::size_t split = 0; split <= text.size(); ++split) {
    Replacer replacer(dictionary);
    replacer.take_detours();
    std::string out;
    REQUIRE(replacer.feed(text.substr(0, split), false, out, SIZE_MAX));
    REQUIRE(replacer.feed(text.substr(split), true, out, SIZE_MAX));
    REQUIRE(out == want);
  }
}

Replacer hider_of(std::string_view secret) {
  Entries entries;
  add_spellings(entries, secret);
  Replacer replacer(std::make_shared<Dictionary>(std::move(entries)));
  replacer.take_detours();
  replacer.keep_length();
  return replacer;
}

// Escapes and wraps a text in the ways that origins do, and in mixtures that none does.
class Scribe {
 public:
  explicit Scribe(unsigned seed) : random_(seed) {}

  std::size_t pick(std::size_t choices) { return random_() % choices; }

  std::string word(std::string_view letters, std::size_t size) {
    std::string text(size, 0);
    for (char& c : text) c = letters[pick(letters.size())];
    return text;
  }

  // An encoder that leaves its own escape character bare could not be read back.
  std::string escaped(std::string_view text) {
    constexpr std::array<std::string_view, 3> forms{"%{:02x}", "\\u{:04x}", "&#{};"};
    const std::string_view form = forms[pick(forms.size())];
    std::string result;
    for (const char c : text) {
      const bool escapes = c == form.front() || (!is_alnum(c) && pick(2) == 0);
      result += escapes ? fmt::format(fmt::runtime(form), static_cast<int>(c)) : std::string(1, c);
    }
    return result;
  }

  std::string wrapped(std::string text) {
    constexpr std::size_t width = 14;
    for (std::size_t at = 1 + pick(width); at < text.size(); at += width) text.insert(at, "\n");
    return text;
  }

 private:
  std::mt19937 random_;
};

}  // namespace

TEST_CASE("escaped text is found wherever two reads split it, and the rest keeps its spelling") {
  const std::string_view text = R"(%41\n%zz\ud83d a\/%C3%a9\ud83d\ude00 \u0061%2f\u00e9😀 a%2F%)";
  require_for_any_split({{"a/é😀", "X"}}, text, R"(%41\n%zz\ud83d X X a%2F%)");
}

TEST_CASE("nested escapes and wrapped lines are read however they are split, and the lines keep their ends") {
  const std::string line = "xx";
  for (const auto& [text, want] : std::initializer_list<std::pair<std::string, std::string>>{
           {"ab&#43;&sol;cd &#x61;b&amp;#x2B;%252Fcd", "ABCDEF ABCDEF"},
           {R"(ab\u0026#43;\\\/cd)", "ABCDEF"},
           {"&; &#; &#x; &#55296; &#1114112; &none; &amp &aaaaaaaaaaaa;", ""},
           {line + "ab+\r\n  /cd\n", line + "ABC\r\n  DEF\n"},
           {line + R"(\nab+\/cd\n)", line + R"(\nABCDEF\n)"},
           {line + R"(ab+\/c\\nd)", line + R"(ABCDE\\nF)"},
           {line + "ab\n\n+/cd", ""},
           {"ab+ /cd", "ABC DEF"},
       }) {
    require_for_any_split({{"ab+/cd", "ABCDEF"}}, text, want.empty() ? text : want);
  }
}

TEST_CASE("what only looks like an escape uncovers no part of a secret") {
  for (const auto& [secret, text, want] : std::initializer_list<std::array<std::string, 3>>{
           {"3fab+cd", "%3fab%2Bcd", "%X"},
           {"3fab+cd", "%03f\nab+cd", "%0X\n"},
           {"0025ab+cd", R"(\u0025ab\u002bcd)", R"(\uX)"},
           {"npm/key", R"(\npm\/key)", R"(\X)"},
           {"b+b+b", "%2b%2bb%2bb", "%2X"},
           {"a/b%", R"(a\/b%41)", "X41"},
           {"a/b&", R"(a\/b&lt;)", "Xlt;"},
           {"a%41/b", R"(a%41\/b)", "X"},
           {"ab+cd", "ab%2\r\nBcd", "X"},
           {"ab+cd", "ab%2 Bcd", "X"},
           {"/abcd", "&so\nl;abcd", "X"},
       }) {
    const std::string& spelling = text;  // A binding cannot be captured.
    INFO(spelling);
    require_for_any_split({{secret, "X"}}, text, want);
  }
}

TEST_CASE("a secret is hidden where an origin changes its white space") {
  for (const auto& [secret, text] : std::initializer_list<std::array<std::string, 2>>{
           {"BEGIN KEY\n\nmade\nup", "BEGIN KEY\r\n\r\nmade\r\nup"},
           {"BEGIN KEY\n\nmade\nup", "BEGIN KEY \n \nmade up"},
           {"BEGIN KEY\n\nmade\nup", "BEGIN KEY made up"},
           {"a\r\n\r\n\r\n\r\nmade-up-key", "a\n\n\n\nmade-up-key"},
           {"{\n  \"k\": \"made\\nup\"\n}", "{\"k\": \"made\nup\"}"},
           {"made%2Fup secret", "made/up\nsecret"},
           {"made-up-key: abc def g\nf g", "made-up-key:\n  abc def g\n\n  f g"},
           {"made\tup key", "made+up+key"},
           {" made+up+secret", "made%2Bup%2Bsecret"},
       }) {
    const std::string& spelling = text;  // A binding cannot be captured.
    INFO(spelling);
    std::string out;
    CHECK(hider_of(secret).feed(text, true, out, SIZE_MAX));
    CHECK(out.find_first_not_of("* \r\n") == std::string::npos);
  }
}

TEST_CASE("a secret is hidden where an origin has trimmed it and then encoded it") {
  std::string out;
  CHECK(hider_of("made-up-key\n").feed("6d6164652d75702d6b6579", true, out, SIZE_MAX));
  CHECK(out == "2a2a2a2a2a2a2a2a2a2a2a");
}

TEST_CASE("a secret leaves no trace, however it is escaped, wrapped, surrounded and split") {
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    Scribe scribe(seed);
    const std::string secret = scribe.word("025bcnu%&\\/+", 12);
    std::string spelt = secret;
    for (std::size_t layers = scribe.pick(3); layers > 0; --layers) spelt = scribe.escaped(spelt);
    if (scribe.pick(2) == 0) spelt = scribe.wrapped(spelt);
    const std::string before = scribe.word("%\\u02", scribe.pick(4));
    const std::string after = scribe.word("25n", scribe.pick(3));
    // Whoever puts its own first or last letter beside it has guessed that.
    if ((is_alnum(secret.front()) && before.contains(secret.front())) || after.contains(secret.back())) continue;
    const std::string text = fmt::format("{}{}{}", before, spelt, after);
    INFO(secret, " in ", text);

    Replacer hider = hider_of(secret);
    std::string out;
    const std::size_t step = 1 + scribe.pick(text.size());
    for (std::size_t at = 0; at < text.size(); at += step)
      REQUIRE(hider.feed(text.substr(at, step), false, out, SIZE_MAX));
    REQUIRE(hider.feed("", true, out, SIZE_MAX));
    std::string unsplit;
    REQUIRE(hider_of(secret).feed(text, true, unsplit, SIZE_MAX));
    REQUIRE(out == unsplit);
    REQUIRE(out.size() == text.size());
    REQUIRE(out.substr(before.size(), spelt.size()).find_first_not_of("*\n") == std::string::npos);
  }
}

TEST_CASE("a line that ends with a few letters of a secret waits until it is released, and the rest is still hidden") {
  Replacer replacer(std::make_shared<Dictionary>(Entries{{"secret-key", "0123456789"}}));
  replacer.take_detours();
  for (const auto& [text, at_once, on_release] : std::initializer_list<std::array<std::string_view, 3>>{
           {"10 files\n", "10 file", "s\n"},
           {"data: secret\n\n", "data: secret\n\n", ""},
           {"50%\n", "50", "%\n"},
           {"1 sec\n", "1 ", "sec\n"},
           {"re", "", ""},
           {"t-key ", "3456789 ", ""},
           {"a secret\n", "a ", ""},
           {"-key", "012345\n6789", ""},
       }) {
    std::string out;
    CHECK(replacer.feed(text, false, out, SIZE_MAX));
    CHECK(std::exchange(out, {}) == at_once);
    CHECK(replacer.holds_line() == !on_release.empty());
    replacer.release_line(out);
    CHECK(out == on_release);
  }
}

TEST_CASE("long secrets and repetitive texts are within the allowance, but a text made to cost more is refused") {
  Scribe scribe(1);
  std::string out;
  const std::string key = scribe.word("abcdefgh/+\\ \n", 200'000);
  Replacer hider = hider_of(key);
  CHECK(hider.feed(scribe.escaped(scribe.escaped(key)), true, out, SIZE_MAX));
  CHECK(out.find_first_not_of('*') == std::string::npos);

  std::string table;
  for (int row = 0; row < 3000; ++row) table += fmt::format("{:80}{:250}\n", "name", "50%");
  CHECK(hider_of(" made-up-secret").feed(table, true, out, SIZE_MAX));
  hider = hider_of("0made-up-secret");
  for (const char byte : table.substr(0, 100'000)) REQUIRE(hider.feed({&byte, 1}, false, out, SIZE_MAX));

  for (const auto& [blank, secret] :
       {std::pair("%20", "0made-up-key"), {"\\t", "token-made-up"}, {"%2520", "20made-up"}}) {
    std::string blanks;
    for (int count = 0; count < 100'000; ++count) blanks += blank;
    out.clear();
    CHECK(hider_of(secret).feed(blanks, true, out, SIZE_MAX));
    CHECK(out == blanks);
  }

  std::string doubled;
  std::string as_json;
  for (int word = 0; word < 40; ++word) {
    doubled += R"(w\\)";
    as_json += R"(w\\\\)";
  }
  hider = hider_of(doubled);
  for (const char byte : as_json) REQUIRE(hider.feed({&byte, 1}, false, out, SIZE_MAX));

  const std::string zeros(100'000, 'A');
  CHECK(hider_of(zeros.substr(0, 22) + "bearer").feed(scribe.wrapped(zeros), true, out, SIZE_MAX));
  CHECK_FALSE(hider_of(zeros.substr(0, 10'000) + "b").feed(scribe.wrapped(zeros), true, out, SIZE_MAX));
}

TEST_CASE("an escape that is long to read costs each entry that has come to it") {
  const std::string run(8000, 'A');
  std::string text = run + '%';
  for (int count = 0; count < 200; ++count) text += "&#32;";
  std::string out;
  CHECK(hider_of("made-up-secret").feed(text, true, out, SIZE_MAX));
  CHECK_FALSE(hider_of(run + 'b').feed(text, true, out, SIZE_MAX));
}
