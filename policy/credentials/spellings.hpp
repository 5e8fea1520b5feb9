#pragma once

#include <string_view>
#include <vector>

#include "policy/credentials/replacer.hpp"

namespace srt {

// Adds what hides a secret from a client: the secret itself, and the other ways in which an origin commonly writes it.
// Escapes and wrapped lines are left to Detours. Adds nothing for a secret that is too short.
void add_spellings(std::vector<Dictionary::Entry>& entries, std::string_view real, std::string_view sentinel);

// With as many stars for a sentinel.
void add_spellings(std::vector<Dictionary::Entry>& entries, std::string_view real);

}  // namespace srt
