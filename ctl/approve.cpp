#include <termios.h>
#include <unistd.h>

#include <deque>

#include "base/text.hpp"
#include "ctl/consoles.hpp"
#include "ctl/dangers.hpp"
#include "ctl/saving.hpp"

namespace srt::ctl {
namespace {

using Verdict = control::Answer::Verdict;

enum class Choice : std::uint8_t { once, run, good, no };

struct Request {
  Console* console;
  std::uint64_t id;
  Destination destination;
};

void say(std::string_view text) { std::ignore = write_all(STDOUT_FILENO, text); }

// Empty at the end of the input. Nothing is read ahead, so each answer is given to a question that has been shown.
std::optional<std::string> read_line() {
  constexpr std::size_t longest = 16;
  std::string line;
  for (char c = 0; read(STDIN_FILENO, &c, 1) == 1;) {
    if (c == '\n') return lowered(trimmed(line, " \t\r"));
    if (line.size() < longest) line += c;
  }
  return std::nullopt;
}

// All that the command can choose here is a host, which has been parsed.
std::string prompt_for(const Request& request) {
  constexpr std::size_t longest = 60;
  const control::SandboxFacts& sandbox = request.console->facts();
  const std::string_view danger = danger_of(request.destination.host);
  return fmt::format("\nSandbox {} ({}, in {})\nwants to connect to {}\n{}", sandbox.id,
                     without_controls(sandbox.command, longest), without_controls(sandbox.directory, longest),
                     request.destination.authority(), danger.empty() ? "" : fmt::format("DANGEROUS: {}\n", danger));
}

std::optional<Choice> ask_user(const Request& request) {
  constexpr std::array<std::string_view, 4> words{"once", "run", "good", "no"};
  tcflush(STDIN_FILENO, TCIFLUSH);  // What was typed before is no answer to this.
  say(prompt_for(request));
  for (;;) {
    say("Allow it [o]nce, for this [r]un, for [g]ood, or [n]ot? ");
    const auto line = read_line();
    if (!line) return std::nullopt;
    if (line->empty() || *line == "not") return Choice::no;
    const auto* word = std::ranges::find_if(words, [&](std::string_view each) { return each.starts_with(*line); });
    if (word != words.end()) return static_cast<Choice>(word - words.begin());
  }
}

class Approver {
 public:
  explicit Approver(Consoles& consoles) : consoles_(consoles) {}

  void run() {
    for (;;) {
      take_news();
      if (waiting_.empty()) {
        if (!consoles_.wait()) return;
        continue;
      }
      const Request request = waiting_.front();
      const auto choice = ask_user(request);
      if (!choice) return;
      take_news();
      const Result<std::string> outcome = carry_out(request, *choice);
      say(without_controls(outcome ? *outcome : outcome.error().message) + '\n');
    }
  }

 private:
  void take_news() {
    for (Console& console : consoles_.all()) {
      for (const control::FromConsole& news : console.take_news()) take(console, news);
      if (console.has_ended()) std::erase_if(waiting_, [&](const Request& each) { return each.console == &console; });
    }
  }

  void take(Console& console, const control::FromConsole& news) {
    if (const auto* question = std::get_if<control::Ask>(&news)) {
      if (auto destination = control::destination_of(*question))
        waiting_.push_back({&console, question->id, std::move(*destination)});
    } else if (const auto* withdrawn = std::get_if<control::Withdrawn>(&news)) {
      forget(console, withdrawn->id);
    }
  }

  bool forget(const Console& console, std::uint64_t id) {
    return std::erase_if(waiting_, [&](const Request& each) { return each.console == &console && each.id == id; }) > 0;
  }

  // Returns what to tell the user.
  Result<std::string> carry_out(const Request& request, Choice choice) {
    Console& console = *request.console;
    if (choice == Choice::once) {
      if (!forget(console, request.id)) return "It no longer waits.";
      console.answer(request.id, Verdict::yes);
      return "Allowed once.";
    }
    const std::string host = request.destination.authority();
    Result<> allowed = choice == Choice::no ? Result<>() : console.change({host, /*allows=*/true});
    // The launcher has let go of those that it allowed, so this denies only the others.
    std::erase_if(waiting_, [&](const Request& each) {
      const bool is_alike = each.console == &console && each.destination == request.destination;
      if (is_alike) console.answer(each.id, Verdict::no);
      return is_alike;
    });
    if (choice == Choice::no) return "Denied.";
    if (!allowed && (choice != Choice::good || !console.has_ended())) return failure_of(allowed);
    if (choice == Choice::run) return "Allowed for this run.";
    if (auto saved = save_allowed_domain(console.facts(), host); !saved)
      return fail("Allowed for this run only: {}", saved.error().message);
    return fmt::format("Allowed, and saved in {}.", console.facts().settings_file);
  }

  Consoles& consoles_;
  std::deque<Request> waiting_;
};

Result<int> run_approve(const CommandLine& line) {
  auto consoles = Consoles::find(line);
  if (!consoles) return failure_of(consoles);
  say("Waiting for sandboxes that run with --ask. Ctrl-C ends this.\n");
  Approver(*consoles).run();
  return 0;
}

}  // namespace

Command approve_command() {
  return {.name = "approve",
          .synopsis = "[--sandbox ID]",
          .about = "Asks you about each connection that waits under srt-launch --ask.\n",
          .flags = {sandbox_flag},
          .run = run_approve};
}

}  // namespace srt::ctl
