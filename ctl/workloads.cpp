#include <unistd.h>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "ctl/admin_client.hpp"
#include "policy/percent.hpp"
#include "policy/settings/load.hpp"

namespace srt::ctl {
namespace {

std::string target_of(const CommandLine& line) { return "/v1/workloads/" + percent_encoded(line.operand, is_alnum); }

Result<int> print_answer(Result<std::string> answer) {
  return answer ? print_and_exit(*answer, 0) : failure_of(answer);
}

Result<int> run_put(const CommandLine& line) {
  const std::string* path = line.option("file");
  const std::string source = path != nullptr ? *path : "standard input";
  auto bytes = path != nullptr ? read_named_file(*path, max_settings_size) : read_all(STDIN_FILENO, max_settings_size);
  if (!bytes) return fail("{}: {}", source, bytes.error().message);
  auto document = parse_document(*bytes, source);
  if (!document) return failure_of(document);
  return print_answer(call_admin_api(line, "PUT", target_of(line), json::to_text(*document)));
}

Result<int> run_get(const CommandLine& line) { return print_answer(call_admin_api(line, "GET", target_of(line))); }

Result<int> run_delete(const CommandLine& line) {
  return print_answer(call_admin_api(line, "DELETE", target_of(line)));
}

Result<int> run_list(const CommandLine& line) {
  for (std::string after; true;) {
    auto answer = call_admin_api(line, "GET", "/v1/workloads?limit=1000&after=" + percent_encoded(after, is_alnum));
    if (!answer) return failure_of(answer);
    const json::Value page = json::parse(*answer).value_or(json::Value());
    const json::Value* workloads = page.find("workloads");
    if (workloads == nullptr || workloads->get<json::Array>() == nullptr)
      return fail("the answer is not a list of workloads");
    std::string lines;
    for (const json::Value& workload : *workloads->get<json::Array>()) lines += json::to_text(workload) + '\n';
    const json::Value* next = page.find("next");
    if (Result<int> printed = print_and_exit(lines, 0);
        !printed || next == nullptr || next->get<std::string>() == nullptr)
      return printed;
    after = *next->get<std::string>();
  }
}

}  // namespace

std::vector<Command> workload_commands() {
  const auto command = [](std::string_view name, std::string_view operand, std::string_view about, auto run) {
    return Command{.name = name,
                   .synopsis = "[OPTION]...",
                   .operand = operand,
                   .about = about,
                   .flags = connection_flags(),
                   .run = run};
  };
  Command put = command(
      "put", "NAME", "Adds a workload, or replaces it.\nIt reads the workload as JSON from standard input.\n", run_put);
  put.flags.push_back(Flag{"file", "FILE", "read it from here, as YAML if the name says so"});
  return {put, command("get", "NAME", "Prints a workload, less its secrets.\n", run_get),
          command("delete", "NAME", "Removes a workload, and cuts its connections.\n", run_delete),
          command("list", "", "Prints every workload of the admin API, one to a line.\n", run_list)};
}

}  // namespace srt::ctl
