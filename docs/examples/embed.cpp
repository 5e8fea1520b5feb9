// Runs a script in a sandbox, and is asked about each host that it wants.
//
//   c++ embed.cpp $(pkg-config --cflags --libs srt) -o embed
//   ./embed example.com 'curl -sS https://example.com https://example.org'
#include <srt/srt.hpp>
#include <sys/wait.h>

#include <cstdio>
#include <iostream>

namespace {

constexpr const char* settings = R"(
network: {allowedDomains: [], deniedDomains: []}
filesystem: {denyRead: [~/.ssh], allowWrite: [.], denyWrite: []}
)";

int run(const std::string& approved_host, const std::string& script) {
  srt::Callbacks callbacks;
  callbacks.ask_host = [approved_host](const srt::HostQuestion& question, srt::Reply reply) {
    question.host == approved_host ? reply.allow() : reply.deny("only " + approved_host + " is approved");
  };
  srt::SandboxManager manager;
  manager.initialize(srt::SandboxConfig::from_yaml(settings), callbacks);

  srt::CommandOptions options;
  options.id = "example";
  const srt::SandboxedCommand command = manager.wrap(script, options);

  // Its streams are swapped, so that the pipe gets its standard error.
  FILE* pipe = popen((command.shell_line() + " 3>&1 1>&2 2>&3").c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start a shell");
  std::string errors;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) errors += static_cast<char>(c);
  const int status = pclose(pipe);

  std::cout << manager.annotate_stderr(options.id, errors) << '\n';
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: embed APPROVED-HOST SCRIPT");
    return run(argv[1], argv[2]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
