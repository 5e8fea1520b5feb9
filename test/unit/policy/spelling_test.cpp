#include <doctest/doctest.h>

#include <random>

#include "policy/network_policy.hpp"
#include "policy/settings/load.hpp"

using namespace srt;

namespace {

// Writes a host in one of the ways that resolvers take.
class Speller {
 public:
  explicit Speller(unsigned seed) : random_(seed) {}

  std::string name(std::string text) { return in_any_case(std::move(text)) + (pick(2) == 0 ? "." : ""); }

  std::string ipv4(std::uint32_t address) {
    if (pick(4) == 0) return ipv6({0, 0, 0, 0, 0, 0xffff, address >> 16, address & 0xffff});
    std::string text;
    const unsigned leading = pick(4);  // The last part holds all the bytes that are left.
    for (unsigned part = 0; part < leading; ++part) text += in_any_base((address >> (24 - 8 * part)) & 0xff) + '.';
    return name(text + in_any_base(address & (0xffffffff >> (8 * leading))));
  }

  std::string ipv6(const std::array<std::uint32_t, 8>& groups) {
    const std::size_t gap_start = pick(8);
    std::size_t gap_end = gap_start;
    while (gap_end < 8 && groups[gap_end] == 0 && pick(4) != 0) ++gap_end;
    const std::span all(groups);
    if (gap_end == gap_start) return in_any_case(joined(all));
    return in_any_case(joined(all.first(gap_start)) + "::" + joined(all.subspan(gap_end)));
  }

 private:
  unsigned pick(unsigned choices) { return static_cast<unsigned>(random_() % choices); }

  std::string in_any_case(std::string text) {
    for (char& c : text) c = pick(2) == 0 ? static_cast<char>(std::toupper(c)) : c;
    return text;
  }

  std::string in_any_base(std::uint32_t number) {
    constexpr std::array<std::string_view, 5> forms{"{}", "0{:o}", "000{:o}", "0x{:x}", "0x00{:x}"};
    return fmt::format(fmt::runtime(forms[pick(forms.size())]), number);
  }

  std::string joined(std::span<const std::uint32_t> groups) {
    std::string text;
    for (const std::uint32_t group : groups)
      text += fmt::format("{}{:0{}x}", text.empty() ? "" : ":", group, 1 + pick(4));
    return text;
  }

  std::mt19937 random_;
};

std::string verdict(const NetworkPolicy& policy, std::string_view host) {
  const Decision decision = policy.judge(host, 443, Sight::nothing);
  if (decision) return fmt::format("allow {} by {}", decision->destination.host.text(), decision->rule);
  return fmt::format("{} {}", name_of(decision.error().cause), decision.error().rule);
}

}  // namespace

TEST_CASE("every spelling of a host gets one verdict") {
  constexpr std::string_view settings = R"({"network": {
      "allowedDomains": ["*.a.test", "192.0.2.1", "192.0.2.2", "[2001:db8::a]", "[2001:db8::b]"],
      "deniedDomains": ["no.a.test", "192.0.2.2", "[2001:db8::b]"]}})";
  const NetworkPolicy policy(parse_settings(settings, "test.json", Program::proxy).value().settings.network);
  for (unsigned seed = 0; seed < 500; ++seed) {
    Speller spell(seed);
    for (const auto& [host, want] : std::initializer_list<std::pair<std::string, std::string_view>>{
             {spell.name("yes.a.test"), "allow yes.a.test by *.a.test"},
             {spell.name("no.a.test"), "deny_list no.a.test"},
             {spell.name("other.test"), "not_listed "},
             {spell.ipv4(0xc0000201), "allow 192.0.2.1 by 192.0.2.1"},
             {spell.ipv4(0xc0000202), "deny_list 192.0.2.2"},
             {spell.ipv4(0xc0000203), "not_listed "},
             {spell.ipv6({0x2001, 0xdb8, 0, 0, 0, 0, 0, 0xa}), "allow 2001:db8::a by [2001:db8::a]"},
             {spell.ipv6({0x2001, 0xdb8, 0, 0, 0, 0, 0, 0xb}), "deny_list [2001:db8::b]"},
             {spell.ipv6({0x2001, 0xdb8, 0, 0, 0, 0, 0, 0xc}), "not_listed "},
         }) {
      const std::string& spelling = host;  // A binding cannot be captured.
      INFO(spelling);
      REQUIRE(verdict(policy, spelling) == want);
    }
  }
}
