// Running a job by its command's name.
#include <array>

#include "felsen/job.h"
#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/support/strings.h"

namespace felsen {
namespace job {
namespace {

struct Command {
  std::string_view name;
  Needs needs;
  bool (*run)(const Job&, const Console&);
};

bool simulate_cleanly(const Job& job, const Console& console) {
  simulate(job, console);
  return true;
}

const Command& command_named(std::string_view name) {
  static constexpr std::array<Command, 7> kCommands = {
      {{"evaluate", Needs::kOneModel, evaluate},
       {"search", Needs::kOnlyData, search},
       {"fit", Needs::kOneModel, fit},
       {"compare", Needs::kAnyModels, compare},
       {"date", Needs::kOnlyData, date},
       {"sample", Needs::kOneModel, sample},
       {"simulate", Needs::kOneModel, simulate_cleanly}}};
  const auto* found = std::ranges::find(kCommands, name, &Command::name);
  if (found == kCommands.end()) fail("there is no command {}", shown(name));
  return *found;
}

Job job_of(std::string_view text, const std::filesystem::path& folder, Needs needs) {
  return parse_job(Text::of(text, "the job"), folder, {.needs = needs});
}

}  // namespace

Needs needs_of(std::string_view command) { return command_named(command).needs; }

bool run(std::string_view command, const Job& job, const Console& console) {
  return command_named(command).run(job, console);
}

}  // namespace job

JobResults run_job(std::string_view command, std::string_view job,
                   const std::filesystem::path& folder, const JobFiles& files,
                   const Monitor& monitor) {
  if (files.prefix.empty() && (files.resumes || files.wants_mcmctree || files.wants_ancestors)) {
    fail("resume, mcmctree and ancestors need a prefix");
  }
  if (!files.prefix.empty() &&
      (command == "evaluate" || command == "compare" || command == "simulate")) {
    fail("{} writes no files, so it takes no prefix", command);
  }
  job::Job work = job::job_of(job, folder, job::needs_of(command));
  work.files = files;
  JobResults results;
  job::Console console{
      .write = [&](std::string_view text) { results.each.push_back({std::string(text)}); },
      .warn = monitor.warn,
      .report_error = [&](const std::string& message) { tell(monitor.warn, "{}", message); },
      .summarize = [&](const std::string& text) { results.summary = text; },
      .keep =
          [&](std::string page, Draws draws) {
            results.each.back().page = std::move(page);
            results.each.back().draws = std::move(draws);
          }};
  if (monitor.progress) console.show_progress = monitor.progress;
  if (monitor.is_cancelled) console.is_interrupted = monitor.is_cancelled;
  const auto run = [&] { job::run(command, work, console); };
  // The others finish with what they have.
  command == "evaluate" ? void(unless_cancelled(monitor, run)) : run();
  return results;
}

JobModel load_job(std::string_view job, const std::filesystem::path& folder, const Warn& warn) {
  const job::Job work = job::job_of(job, folder, job::Needs::kOneModel);
  job::require_kept_root(work);
  const Tree written = job::load_first_tree(work.tree, "tree", work, warn).value();
  const auto [alignment, specs] = job::load_alignment(work, written.tip_names(), warn);
  const Tree tree = with_marks_from_names(written, alignment);
  return {Likelihood(make_partitions_for(alignment, tree, specs, warn), work.options), tree,
          job::load_posterior_options(work, tree, warn)};
}

}  // namespace felsen
