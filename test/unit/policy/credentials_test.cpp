#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "base/base64.hpp"
#include "policy/credentials/aws_profiles.hpp"
#include "policy/credentials/default_hosts.hpp"
#include "policy/credentials/mask.hpp"
#include "policy/credentials/replacer.hpp"

using namespace srt;

namespace {

using Entries = std::vector<Dictionary::Entry>;

std::string replaced(const Entries& entries, const std::vector<std::string_view>& pieces) {
  Replacer replacer(std::make_shared<Dictionary>(entries));
  std::string out;
  for (const std::string_view piece : pieces) REQUIRE(replacer.feed(piece, false, out, SIZE_MAX));
  REQUIRE(replacer.feed("", true, out, SIZE_MAX));
  return out;
}

std::string replaced_naively(const Entries& entries, std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const Dictionary::Entry* longest = nullptr;
    for (const auto& entry : entries) {
      if (text.starts_with(entry.from) && (!longest || entry.from.size() > longest->from.size())) longest = &entry;
    }
    out += longest ? longest->to : text.substr(0, 1);
    text.remove_prefix(longest ? longest->from.size() : 1);
  }
  return out;
}

Random seeded() {
  return [generator = std::mt19937(1)](std::span<std::uint8_t> bytes) mutable {
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(generator());
  };
}

// The sentinel, with each sentinel shown as <the value that it stands for>.
std::string shown(const Result<Masked>& masked) {
  if (!masked) return masked.error().message;
  Entries entries;
  for (const Secret& secret : masked->secrets) entries.push_back({secret.sentinel, '<' + secret.real + '>'});
  return replaced(entries, {masked->sentinel});
}

std::string jwt(std::string_view header, std::string_view payload) {
  return base64::encode(header, base64::Alphabet::url) + '.' + base64::encode(payload, base64::Alphabet::url) + ".sig";
}

std::string claims_of(std::string_view token) {
  return *base64::decode(token.substr(token.find('.') + 1, token.rfind('.') - token.find('.') - 1),
                         base64::Alphabet::url);
}

}  // namespace

TEST_CASE("a sentinel is found wherever two reads split it") {
  const Masked masked = *mask_variable({}, "secret", seeded());
  const std::string sentinel = masked.sentinel;
  const std::string text = "fake_" + sentinel + sentinel + "=" + sentinel.substr(0, 46);
  const std::string_view all = text;
  for (std::size_t first = 0; first <= text.size(); ++first) {
    for (std::size_t second = first; second <= text.size(); ++second) {
      const auto out = replaced({{sentinel, "secret"}},
                                {all.substr(0, first), all.substr(first, second - first), all.substr(second)});
      REQUIRE(out == "fake_secretsecret=" + sentinel.substr(0, 46));
    }
  }
}

TEST_CASE("replacing in one pass agrees with a naive search, however entries overlap") {
  std::mt19937 generator(7);
  const auto word = [&](std::size_t longest) {
    std::string text(1 + generator() % longest, 0);
    for (char& c : text) c = static_cast<char>('a' + generator() % 3);
    return text;
  };
  for (int round = 0; round < 3000; ++round) {
    Entries entries;
    for (auto count = 1 + generator() % 5; count > 0; --count) entries.push_back({word(5), '<' + word(3) + '>'});
    const std::string text = word(40);
    std::vector<std::string_view> pieces;
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(pieces.back().size())) {
      pieces.push_back(rest.substr(0, 1 + generator() % 4));
    }
    REQUIRE(replaced(entries, pieces) == replaced_naively(entries, text));
  }
}

TEST_CASE("only what could still become a match is held back") {
  Replacer replacer(std::make_shared<Dictionary>(Entries{{"secret", "X"}}));
  std::string out;
  for (const auto& row : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"data: 1\n\n", "data: 1\n\n"}, {"a sec", "a "}, {"ond", "second"}, {"secret", "X"}}) {
    out.clear();
    CHECK(replacer.feed(row.first, false, out, 100));
    CHECK(out == row.second);
  }
  CHECK_FALSE(replacer.feed("secret secret", false, out, 3));
}

TEST_CASE("an entry inside a long one cannot make a text cost their lengths multiplied") {
  const std::string run(10'000, 'a');
  const auto dictionary = std::make_shared<Dictionary>(Entries{{"a", "b"}, {run + 'c', "d"}});
  std::string out;
  CHECK_FALSE(Replacer(dictionary).feed(run + run, true, out, SIZE_MAX));

  Replacer replacer(std::make_shared<Dictionary>(Entries{{"key", "K"}, {"key" + run + 'c', "d"}}));
  for (int round = 0; round < 100; ++round) REQUIRE(replacer.feed("key" + run + '.', false, out, SIZE_MAX));
}

TEST_CASE("a sentinel has a version 4 UUID, and the length of a longer secret") {
  const Random random = seeded();
  const std::string brief = mask_variable({}, "x", random)->sentinel;
  CHECK(brief.size() == 47);
  CHECK(brief.starts_with("fake_value_"));
  CHECK(brief[25] == '4');
  CHECK(mask_variable({}, std::string(90, 'x'), random)->sentinel.size() == 90);
  CHECK(mask_variable({}, "x", random)->sentinel != brief);
}

TEST_CASE("a file is masked where its entry says") {
  struct Row {
    std::string why;
    CredentialEntry entry;
    std::string content, want;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"whole", {}, "a\nb", "<a\nb>"},
           {"the final line endings stay outside", {}, "a\n\n", "<a>\n\n"},
           {"as Windows writes it", {}, "a\r\n", "<a>\r\n"},
           {"every match", {.extract = "k=(\\w+)"}, "k=a k=b a", "k=<a> k=<b> a"},
           {"an empty capture", {.extract = "k=(\\w*)"}, "k= k=b", "k= k=<b>"},
           {"empty matches", {.extract = "(\\d*)"}, "é1é", "é<1>é"},
           {"anchors are for each line",
            {.extract = "^k=(.+)$"},
            "k=a\r\n k=b\r\nk=c\r\n",
            "k=<a>\r\n k=b\r\nk=<c>\r\n"},
           {"and for the whole text", {.extract = "k=([^]+?)$"}, "k=a\nb", "k=<a\nb>"},
           {"a byte order mark is before the start", {.extract = "^k=(.+)"}, "\ufeffk=a", "\ufeffk=<a>"},
           {"the password of a URL is also a duplicate when decoded",
            {.extract = "me:([^@]+)", .mask_duplicates = true},
            "http://me:a%40b@h a@b",
            "http://me:<a%40b>@h <a@b>"},
           {"lookbehind", {.extract = "(?<=k=)(\\w+)"}, "k=a", "k=<a>"},
           {"duplicates, longest first",
            {.extract = "k=(\\w+)", .mask_duplicates = true},
            "k=a k=ab ab a",
            "k=<a> k=<ab> <ab> <a>"},
           {"no match", {.extract = "k=(\\w+)"}, "plain", "plain"},
           {"a group that took no part", {.extract = "(a)|b"}, "b", "extract matched without its first group"},
           {"captures that overlap", {.extract = "(?=(\\w\\w))"}, "abc", "the captures of extract overlap"},
       }) {
    INFO(row.why);
    CHECK(shown(mask_file(row.entry, row.content, seeded())) == row.want);
  }
  CHECK(mask_file({.extract = "k=(\\w+)"}, "k=a k=a", seeded())->secrets.size() == 1);
}

TEST_CASE("a JWT's sentinel is a JWT, and other text stays") {
  const std::string token = jwt(R"({"alg":"RS256"})", R"({"n":1700000000,"key":"k","other":"o"})");
  const std::string others = jwt(R"({"typ":"JWT"})", "{}") + " eyJub3Q.a.jwt";
  CredentialEntry entry{.decode = CredentialEntry::Decode::jwt};
  CHECK(shown(mask_file(entry, '"' + token + "\" " + others, seeded())) == "\"<" + token + ">\" " + others);
  CHECK(claims_of(mask_variable(entry, token, seeded())->sentinel).ends_with(R"(","exp":9999999999})"));
  CHECK(mask_variable(entry, "Bearer " + token, seeded())->secrets.empty());

  entry.mask_claims = {"key", "n", "absent"};
  const Masked masked = *mask_variable(entry, token, seeded());
  CHECK(masked.secrets.front().real == "k");
  CHECK(claims_of(masked.sentinel) ==
        R"({"n":1700000000,"key":")" + masked.secrets.front().sentinel + R"(","other":"o"})");
  entry.mask_claims = {"absent"};
  CHECK(mask_variable(entry, token, seeded())->secrets.empty());
}

TEST_CASE("no token beside a masked one stays usable") {
  const std::string with = jwt(R"({"alg":"RS256"})", R"({"email":"a@b.test"})");
  const std::string without = jwt(R"({"alg":"RS256"})", R"({"scope":"all"})");
  const std::string text = fmt::format("id={} access={} refresh=opaque", with, without);
  CredentialEntry entry{.decode = CredentialEntry::Decode::jwt};
  entry.mask_claims = {"email"};
  CHECK_FALSE(mask_file(entry, text, seeded())->sentinel.contains(without));
  entry.extract = R"(=(\S+))";
  CHECK(shown(mask_file(entry, text, seeded())) == fmt::format("id=<{}> access=<{}> refresh=<opaque>", with, without));
  entry.mask_claims = {"absent"};
  CHECK(mask_file(entry, text, seeded())->secrets.empty());
}

TEST_CASE("the AWS keys of a file are found profile by profile") {
  const auto found = [](std::string_view text) {
    std::string list;
    for (const auto& [id, secret, token] : aws_profiles_in(text)) list += fmt::format("({} {} {})", id, secret, token);
    return list;
  };
  CHECK(found("[a]\naws_access_key_id = 1\n# aws_access_key_id = old\naws_secret_access_key=2\r\n[none]\nregion = x\n"
              "[b]\naws_session_token = 5\naws_secret_access_key = 4\naws_access_key_id = 3\n") == "(1 2 )(3 4 5)");
  CHECK(found(R"([{"AccessKeyId":"1","SecretAccessKey":"2"},{"SessionToken":"5","SecretAccessKey":"4"}])") ==
        "(1 2 )( 4 5)");
  CHECK(found("s3: {accessKeyId: 1, secretAccessKey: 2 }") == "(1 2 )");
  CHECK(found("aws_access_key_id: 1 # with secret_access_key below\nsecret_access_key:\n  2") == "(1 2 )");
  CHECK(found("export AWS_ACCESS_KEY_ID='1'\nexport AWS_SECRET_ACCESS_KEY='2'") == "(1 2 )");
  CHECK(
      found(
          "SES_SECRET_ACCESS_KEY=0\nAWS_SESSION_TOKEN=\nAWS_ACCESS_KEY_ID=1\nURL=${HOST}/x\nAWS_SECRET_ACCESS_KEY=2") ==
      "( 0 )(1 2 )");
}

TEST_CASE("a secret with no hosts of its own goes to the only one that it could be meant for") {
  struct Row {
    std::vector<std::string_view> allowed;
    std::string_view want;
  };
  for (const auto& [allowed, want] : std::initializer_list<Row>{
           {{}, "nowhere"},
           {{"a.test:443", "A.test:8443"}, "a.test"},
           {{"127.0.0.1", "a.test", "10.0.0.1"}, "a.test"},
           {{"127.0.0.1:80"}, "127.0.0.1"},
           {{"127.0.0.1", "10.0.0.1"}, "a guess"},
           {{"a.test", "b.test"}, "a guess"},
           {{"*.a.test"}, "a guess"},
       }) {
    std::vector<HostPattern> patterns(allowed.size());
    std::ranges::transform(allowed, patterns.begin(), [](std::string_view text) {
      return *HostPattern::parse(text, HostPattern::Form::host_port);
    });
    const auto hosts = default_inject_hosts(patterns);
    CHECK((!hosts ? "a guess" : hosts->empty() ? "nowhere" : hosts->front().host) == want);
  }
}
