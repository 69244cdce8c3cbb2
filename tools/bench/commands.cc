#include "tools/bench/commands.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <iostream>

#include "src/io/growing_file.h"
#include "src/job/commands.h"

namespace felsen::bench {

Cost in_child_process(const std::function<void()>& work) {
  std::fflush(stdout);
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      std::cerr << "benchmark: " << error.what() << '\n';
      _exit(1);
    }
    std::fflush(stdout);
    _exit(0);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
    throw std::runtime_error("a measuring process failed");
  }
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          static_cast<double>(usage.ru_maxrss) * 1024 / 1e6};
}

Cost run_program(std::vector<std::string> words, const std::filesystem::path& folder) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  return in_child_process([&] {
    std::filesystem::current_path(folder);
    const int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    execvp(arguments[0], arguments.data());
    throw std::runtime_error(words[0] + " is not installed");
  });
}

Cost run_felsen(std::string_view command, job::Overrides flags,
                const std::filesystem::path& folder) {
  flags.seed.emplace("1");
  flags.threads = flags.seed;
  flags.needs = job::needs_of(command);
  return in_child_process([&] {
    job::Job job = job::read_job("", flags);
    job.files = {folder / "felsen", true};
    job::run(command, job,
             {[&](std::string_view result) { write_file(folder / "felsen.json", result); }});
  });
}

double number_after(const std::filesystem::path& file, std::string_view label) {
  const std::string text = Text::open(file).read_all();
  const std::size_t start = text.find(label);
  if (start == std::string::npos)
    throw std::runtime_error(file.string() + " lacks " + std::string(label));
  return std::stod(text.substr(start + label.size(), 40));
}

}  // namespace felsen::bench
