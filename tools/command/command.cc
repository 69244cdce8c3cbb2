#include "tools/command/command.h"

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "felsen/version.h"
#include "src/job/help.h"
#include "src/kernels/targets.h"
#include "tools/command/terminal.h"

namespace felsen::command {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;
constexpr int kInterrupted = 130;

/// The subcommands and their flags.
class CommandLine {
 public:
  CommandLine() {
    describe_evaluate();
    describe_fit();
    describe_sample();
    describe_simulate();
    app.add_subcommand("models", "List the models, clocks and tree priors, with their parameters");
    app.add_subcommand("schema", "Print the JSON schema of jobs");
    app.footer("Example:\n  felsen evaluate data/dna.json");
    app.set_version_flag("--version", "felsen " FELSEN_VERSION);
    app.require_subcommand(0, 1);
  }

  CLI::App app{"The likelihood of phylogenetic trees, and its exact derivatives.", "felsen"};
  std::string path;
  job::Overrides flags;
  job::FileOptions files;

 private:
  CLI::App* add_command(const std::string& name, const std::string& summary) {
    CLI::App* command = app.add_subcommand(name, summary);
    command->add_option("JOB", path,
                        "A JSON file, or - for standard input. Flags override its keys.");
    if (name != "simulate") {
      command->add_option("--alignment", flags.alignment,
                          "A FASTA, PHYLIP, NEXUS, Clustal or Stockholm file");
      command->add_option("--engine", flags.engine, "native, the default, or graph or eager");
    }
    command->add_option("--tree", flags.tree, "A Newick or NEXUS file, or Newick text");
    command->add_option("--model", flags.model, "A model string, such as GTR+F+I+G4");
    command->add_option("--threads", flags.threads, "0, the default, is one per core")
        ->type_name("N");
    command->add_option("--seed", flags.seed, "The seed of random numbers")->type_name("N");
    return command;
  }

  void add_outputs(CLI::App* command, const std::string& more) {
    command
        ->add_option("--compute", flags.outputs,
                     more +
                         "gradient, prior_gradient, hvp, hessian, score_products, "
                         "site_log_likelihoods, site_rates, site_classes or ancestral_states; "
                         "repeat it, or use "
                         "commas")
        ->type_name("NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  CLI::Option* add_prefix(CLI::App* command, const std::string& what) {
    CLI::Option* prefix =
        command->add_option("--prefix", files.prefix, "Also write " + what + " to PATH.*")
            ->type_name("PATH")
            ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    command->add_flag("--overwrite", files.may_overwrite, "Replace such files if they exist")
        ->needs(prefix);
    return prefix;
  }

  void describe_evaluate() {
    CLI::App* command =
        add_command("evaluate", "Print each tree's log-likelihood and derivatives as JSON");
    add_outputs(command, "");
    command->footer(
        "Examples:\n  felsen evaluate data/dna.json\n"
        "  felsen evaluate --alignment data/dna.fasta --tree data/tree.nwk --model "
        "'HKY{4}+G4{0.5}' "
        "--compute gradient");
  }

  void describe_fit() {
    CLI::App* command = add_command("fit", "Estimate lengths, dates and models by their maximum");
    add_outputs(command, "standard_errors, positive_selection, ");
    command->add_flag("--no-standard-errors", flags.skips_standard_errors,
                      "Leave them out, which saves time");
    CLI::Option* prefix = add_prefix(command, "the tree, a job at the optimum and an HTML page");
    command->add_flag("--mcmctree", files.wants_mcmctree, "Also write in.BV and its rooted tree")
        ->needs(prefix);
    command->footer(
        "Examples:\n  felsen fit --alignment data/dna.fasta --tree data/tree.nwk --model "
        "GTR+FO+G4\n"
        "  felsen fit data/dated.json");
  }

  void describe_sample() {
    CLI::App* command = add_command("sample", "Draw from the posterior, and summarise it");
    command->add_option("--method", flags.method, "nuts, the default, or hmc or advi");
    command->add_option("--chains", flags.chains, "By default 4, or 1 for advi")->type_name("N");
    command->add_option("--warmup", flags.warmup, "By default 1000")->type_name("N");
    command->add_option("--draws", flags.draws, "Per chain, by default 1000")->type_name("N");
    CLI::Option* prefix = add_prefix(command, "logs, trees, a summary tree and an HTML page");
    command->add_flag("--resume", files.resumes, "Go on from such files")
        ->needs(prefix)
        ->excludes("--overwrite");
    command->footer("Example:\n  felsen sample data/dna.json --chains 2 --draws 300");
  }

  void describe_simulate() {
    CLI::App* command =
        add_command("simulate", "Print an alignment drawn from the tree and the model, as FASTA");
    command->add_option("--sites", flags.sites, "The number of sites, or of codons")
        ->type_name("N");
    command->footer(
        "Example:\n  felsen simulate --tree data/tree.nwk --model 'K80{4}' --sites 500 --seed 1");
  }
};

job::Console console_for(const ProcessGroup& processes) {
  job::Console console = standard_console();
  if (processes.rank > 0) console = {[](std::string_view) {}, {}, [](const std::string&) {}};
  // mpirun gives its processes terminals, whatever its own output is.
  console.is_terminal = console.is_terminal && processes.size == 1;
  console.processes = processes;
  return console;
}

int run_command(int argc, char** argv, const ProcessGroup& processes) {
  CommandLine line;
  try {
    line.app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return processes.rank > 0 || line.app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (line.app.get_subcommands().empty()) {
    if (processes.rank == 0) std::cerr << line.app.help();
    return kBadInput;
  }
  const std::string name = line.app.get_subcommands()[0]->get_name();
  job::Console console = console_for(processes);
  if (name == "models" || name == "schema") {
    console.write(name == "models" ? job::list_models() : job::schema());
    return 0;
  }

  kernels::simd_target();  // A wrong FELSEN_SIMD is no fault of a file.
  job::Job work = job::read_job(line.path, line.flags, processes);
  work.files = line.files;
  if (processes.size > 1 && work.options.threads == 0) work.options.threads = 1;
  if (name == "simulate") {
    job::simulate(work, console);
    return 0;
  }
  // Several processes would hear of a signal at different steps.
  if (name != "evaluate" && processes.size == 1) console.begins_analysis = catch_interrupts;
  const auto command = name == "fit" ? job::fit : name == "sample" ? job::sample : job::evaluate;
  const bool is_clean = command(work, console);
  return is_interrupted() ? kInterrupted : is_clean ? 0 : kBadInput;
}

}  // namespace

int run(int argc, char** argv, const ProcessGroup& processes,
        const std::function<void(int, const std::string&)>& on_failure) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is then a failed write.
  try {
    const int status = run_command(argc, argv, processes);
    finish_output();
    return status;
  } catch (const InputError& error) {
    on_failure(kBadInput, error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    on_failure(kFailure, "there is not enough memory");
  } catch (const std::exception& error) {
    on_failure(kFailure, error.what());
  }
  return kFailure;
}

}  // namespace felsen::command
