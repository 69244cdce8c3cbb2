#include "tools/command/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <set>
#include <system_error>

namespace felsen::command {
namespace {

using std::chrono::steady_clock;

std::atomic<bool> has_signal = false;

std::string minutes(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

/// One line of standard error, which is drawn over and is erased before anything else is written.
class ProgressLine {
 public:
  void show(const std::string& activity, double share) {
    constexpr std::size_t kWidth = 30;
    const bool is_new = share < 0 ? !is_shown_ : activity != activity_;
    if (!is_new && steady_clock::now() - drawn_ < std::chrono::milliseconds(100)) return;
    drawn_ = steady_clock::now();
    if (is_new || share < first_share_) {
      began_ = drawn_;
      first_share_ = share;
    }
    activity_ = activity;
    is_shown_ = true;
    const double seconds = std::chrono::duration<double>(drawn_ - began_).count();
    std::string bar;
    if (share >= 0) {
      bar =
          fmt::format(" [{:<{}}] {:3.0f}%", std::string(share * kWidth, '#'), kWidth, 100 * share);
    }
    // The first seconds tell too little of the pace.
    const bool has_pace = share > first_share_ && first_share_ >= 0 && seconds > 2;
    fmt::print(
        stderr, "\r{}{}  {}{}\033[K", activity, bar, minutes(seconds),
        has_pace ? ", " + minutes(seconds * (1 - share) / (share - first_share_)) + " left" : "");
  }

  void erase() {
    if (std::exchange(is_shown_, false)) std::fputs("\r\033[K", stderr);
  }

 private:
  bool is_shown_ = false;
  std::string activity_;
  double first_share_ = -1;
  steady_clock::time_point began_;
  steady_clock::time_point drawn_;
};

ProgressLine progress;
/// In the order in which they were said.
std::vector<std::string> warnings;
std::string summary;

/// The warnings may have left the screen, so it ends with the start of the first few.
void show_summary() {
  constexpr std::size_t kMostShown = 3;
  constexpr std::size_t kWidth = 180;
  if (summary.empty()) return;
  for (std::size_t i = 0; i < std::min(warnings.size(), kMostShown); ++i) {
    const std::size_t end =
        warnings[i].size() > kWidth ? warnings[i].rfind(' ', kWidth) : std::string::npos;
    summary += fmt::format("Warning: {}{}\n", warnings[i].substr(0, end),
                           end == std::string::npos ? "" : " ...");
  }
  if (warnings.size() > kMostShown)
    summary += fmt::format("There are {} more warnings above.\n", warnings.size() - kMostShown);
  fmt::print(stderr, "\n{}", summary);
}

void require_written(bool is_written) {
  if (!is_written) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

void write_output(std::string_view text) {
  progress.erase();
  require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

}  // namespace

void say(std::string_view kind, std::string_view message) {
  progress.erase();
  const std::string line = fmt::format("felsen: {}: {}\n", kind, message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

job::Console standard_console() {
  job::Console console{
      .write = write_output,
      .warn =
          [said = std::make_shared<std::set<std::string>>()](const std::string& message) {
            constexpr std::size_t kMostWarnings = 1000;
            if (said->size() < kMostWarnings && said->insert(message).second) {
              say("warning", warnings.emplace_back(message));
            }
          },
      .report_error = [](const std::string& message) { say("error", message); },
      .is_terminal = isatty(STDOUT_FILENO) != 0,
      .is_interrupted = is_interrupted,
  };
  if (isatty(STDERR_FILENO) != 0) {
    console.show_progress = std::bind_front(&ProgressLine::show, &progress);
    console.summarize = [](const std::string& text) { summary = text; };
  }
  return console;
}

void catch_interrupts() {
  if (has_signal) return;
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { has_signal = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool is_interrupted() { return has_signal; }

void finish_output() {
  progress.erase();
  require_written(std::fflush(stdout) == 0 && std::ferror(stdout) == 0);
  show_summary();
}

}  // namespace felsen::command
