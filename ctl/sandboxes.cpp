#include "ctl/consoles.hpp"
#include "ctl/saving.hpp"

namespace srt::ctl {
namespace {

Result<int> run_sandboxes(const CommandLine& line) {
  auto consoles = Consoles::find(line);
  if (!consoles) return failure_of(consoles);
  std::string lines;
  for (const Console& console : consoles->all()) lines += json::to_text(console.facts().to_json()) + '\n';
  return print_and_exit(lines, 0);
}

Result<int> run_refusals(const CommandLine& line) {
  auto consoles = Consoles::find(line);
  if (!consoles) return failure_of(consoles);
  for (bool goes_on = true; goes_on; goes_on = consoles->wait()) {
    std::string lines;
    for (Console& console : consoles->all()) {
      for (const control::FromConsole& news : console.take_news()) {
        if (const auto* violation = std::get_if<Violation>(&news))
          lines += fmt::format("{} {}\n", console.facts().id, violation->line());
      }
    }
    if (auto printed = print_and_exit(lines, 0); !printed) return printed;
  }
  return 0;
}

template <bool Allows>
Result<int> run_change(const CommandLine& line) {
  auto consoles = Consoles::find(line);
  auto console = consoles ? consoles->only_one() : failure_of(consoles);
  if (!console) return failure_of(console);
  Result<> done = (*console)->change({line.operand, Allows});
  if (done && line.option("save") != nullptr) done = save_allowed_domain((*console)->facts(), line.operand);
  return done ? Result<int>(0) : failure_of(done);
}

}  // namespace

std::vector<Command> sandbox_commands() {
  return {
      {.name = "sandboxes",
       .about = "Prints each of your running sandboxes as a line of JSON.\n",
       .run = run_sandboxes},
      {.name = "refusals",
       .synopsis = "[--sandbox ID]",
       .about = "Follows what your sandboxes are refused.\nIt starts with the latest 100 of each.\n",
       .flags = {sandbox_flag},
       .run = run_refusals},
      {.name = "allow",
       .synopsis = "[OPTION]...",
       .operand = "HOST",
       .about =
           "Lets a running sandbox reach a host.\nHOST is as in allowedDomains. Connections that wait for it go on.\n",
       .flags = {sandbox_flag, Flag{"save", "", "also add it to the sandbox's settings file"}},
       .run = run_change<true>},
      {.name = "withdraw",
       .synopsis = "[--sandbox ID]",
       .operand = "HOST",
       .about = "Denies a running sandbox a host, and cuts its connections there.\n",
       .flags = {sandbox_flag},
       .run = run_change<false>}};
}

}  // namespace srt::ctl
