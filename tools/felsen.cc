// The felsen command. Status 2 is for bad input, and 1 for a failure that is not the input's.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <set>
#include <system_error>

#include "src/job/commands.h"

namespace {

namespace job = felsen::job;

constexpr int kBadInput = 2;
constexpr int kFailure = 1;

void say(std::string_view kind, std::string_view message) {
  std::cerr << "felsen: " << kind << ": " << message << '\n';
}

void require_written(bool is_written) {
  if (!is_written) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

job::Console standard_console() {
  return {
      .write =
          [](std::string_view text) {
            require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
          },
      .warn =
          [said = std::set<std::string>()](const std::string& message) mutable {
            constexpr std::size_t kMostWarnings = 1000;
            if (said.size() < kMostWarnings && said.insert(message).second) say("warning", message);
          },
      .report_error = [](const std::string& message) { say("error", message); },
      .is_terminal = isatty(STDOUT_FILENO) != 0,
  };
}

CLI::App* add_command(CLI::App& app, const std::string& name, const std::string& summary,
                      std::string& path, job::Overrides& flags) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->add_option("JOB", path,
                      "A JSON file, or - for standard input. Flags override its keys.");
  command->add_option("--tree", flags.tree, "A Newick or NEXUS file, or Newick text");
  command->add_option("--model", flags.model, "A model string, such as GTR+F+I+G4");
  command->add_option("--threads", flags.threads, "0, the default, is one per core")
      ->type_name("N");
  command->add_option("--seed", flags.seed, "The seed of random numbers")->type_name("N");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("The likelihood of phylogenetic trees, and its exact derivatives.", "felsen");
  std::string path;
  job::Overrides flags;
  CLI::App* evaluate = add_command(
      app, "evaluate", "Print each tree's log-likelihood and derivatives as JSON", path, flags);
  evaluate->add_option("--alignment", flags.alignment, "A FASTA, PHYLIP, NEXUS or Clustal file");
  evaluate
      ->add_option("--compute", flags.outputs,
                   "gradient, hvp, hessian, score_products, site_log_likelihoods, site_rates or "
                   "ancestral_states; repeat it, or use commas")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  evaluate->add_option("--engine", flags.engine, "native, the default, or graph or eager");
  evaluate->footer(
      "Examples:\n  felsen evaluate data/dna.json\n"
      "  felsen evaluate --alignment data/dna.fasta --tree data/tree.nwk --model 'HKY{4}+G4{0.5}' "
      "--compute gradient");
  CLI::App* simulate =
      add_command(app, "simulate", "Print an alignment drawn from the tree and the model, as FASTA",
                  path, flags);
  simulate->add_option("--sites", flags.sites, "The number of sites, or of codons")->type_name("N");
  simulate->footer(
      "Example:\n  felsen simulate --tree data/tree.nwk --model 'K80{4}' --sites 500 --seed 1");
  app.footer("Example:\n  felsen evaluate data/dna.json");
  app.require_subcommand(0, 1);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInput;
  }
  const job::Job work = job::read_job(path, flags);
  if (evaluate->parsed()) return job::evaluate(work, standard_console()) ? 0 : kBadInput;
  job::simulate(work, standard_console());
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is then a failed write.
  try {
    const int status = run(argc, argv);
    require_written(std::fflush(stdout) == 0 && std::ferror(stdout) == 0);
    return status;
  } catch (const felsen::InputError& error) {
    say("error", error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    say("error", "there is not enough memory");
  } catch (const std::exception& error) {
    say("error", error.what());
  }
  return kFailure;
}
