#pragma once

#include <array>
#include <string_view>

namespace srt {

// What a program on the host runs or obeys when it is started in a directory that has it.
struct ProtectedName {
  std::string_view path;
  bool is_directory = false;
};

inline constexpr auto protected_names = std::to_array<ProtectedName>({
    {".bashrc"},
    {".bash_profile"},
    {".zshrc"},
    {".zprofile"},
    {".profile"},
    {".envrc"},
    {".gitconfig"},
    {".gitmodules"},
    {".ripgreprc"},
    {".mcp.json"},
    {".claude/settings.json"},
    {".claude/settings.local.json"},
    {".claude/commands", true},
    {".claude/agents", true},
    {".codex", true},
    {".cursor", true},
    {".gemini", true},
    {".vscode", true},
    {".idea", true},
});

// In `filesystem.unprotect`, these stand for all of git's hooks and all of its configuration, wherever they are.
inline constexpr std::string_view git_hooks_name = ".git/hooks";
inline constexpr std::string_view git_config_name = ".git/config";

inline constexpr std::string_view protected_origin = "a protected name";

}  // namespace srt
