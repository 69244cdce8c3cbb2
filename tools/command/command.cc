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
    describe_search();
    describe_fit();
    describe_compare();
    describe_date();
    describe_sample();
    describe_simulate();
    app.add_subcommand("models", "List the models, clocks and tree priors, with their parameters");
    app.add_subcommand("schema", "Print the JSON schema of jobs");
    app.footer("Example:\n  felsen search --alignment data/dna.fasta");
    app.set_version_flag("--version", "felsen " FELSEN_VERSION);
    app.require_subcommand(0, 1);
  }

  CLI::App app{"Phylogenetic trees by their likelihood, and its exact derivatives.", "felsen"};
  std::string path;
  job::Overrides flags;
  JobFiles files;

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
    if (name == "compare") {
      command->add_option("--model", flags.models, "A model string; repeat it for several")
          ->allow_extra_args(false);
    } else {
      command->add_option("--model", flags.model, "A model string, such as GTR+F+I+G4");
    }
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
                         "site_log_likelihoods, site_rates, site_classes, positive_selection or "
                         "ancestral_states; repeat it, or use commas")
        ->type_name("NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void add_fit_outputs(CLI::App* command) {
    add_outputs(command, "support, standard_errors, ");
    command->add_flag("--no-standard-errors", flags.skips_standard_errors,
                      "Leave them out, which saves time");
  }

  CLI::Option* add_outgroup(CLI::App* command, const std::string& what) {
    return command->add_option("--outgroup", flags.outgroup, what + "; repeat it, or use commas")
        ->type_name("NAME")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void add_dates(CLI::App* command, const std::string& usual_root) {
    command->add_option("--dates", flags.dates, "A table of the tips' names and dates");
    CLI::Option* root = command->add_option("--root", flags.root,
                                            "best, keep or midpoint; by default " + usual_root);
    add_outgroup(command, "Tips to root beside")->excludes(root);
  }

  void add_resume(CLI::App* command, CLI::Option* prefix) {
    command->add_flag("--resume", files.resumes, "Go on from such files")
        ->needs(prefix)
        ->excludes("--overwrite");
  }

  CLI::Option* add_prefix(CLI::App* command, const std::string& what) {
    CLI::Option* prefix =
        command->add_option("--prefix", files.prefix, "Also write " + what + " to PATH.*")
            ->type_name("PATH")
            ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    command->add_flag("--overwrite", files.may_overwrite, "Replace such files if they exist")
        ->needs(prefix);
    command
        ->add_flag("--ancestors", files.wants_ancestors,
                   "Also write the inner nodes' sequences, and the mutations")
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

  void describe_search() {
    CLI::App* command = add_command("search", "Find the tree of highest likelihood, and its model");
    command->get_option("--tree")->description("A tree to start from");
    command->get_option("--model")->description("A model string; by default it is chosen by BIC");
    command->add_option("--starts", flags.starts, "Independent climbs, by default 1")
        ->type_name("N");
    command->add_option("--bootstrap", flags.bootstrap, "Replicates, such as 100")->type_name("N");
    command->add_option("--constraint", flags.constraint, "A tree whose clades must be kept");
    add_outgroup(command, "Taxa to write first");
    add_fit_outputs(command);
    add_resume(command, add_prefix(command, "the tree, a job for it, the models and an HTML page"));
    command->footer(
        "Examples:\n  felsen search --alignment data/dna.fasta\n"
        "  felsen search --alignment data/protein.fasta --model LG+G4 --compute support "
        "--bootstrap 20");
  }

  void describe_compare() {
    CLI::App* command = add_command("compare", "Test models on one tree, or trees under one model");
    add_fit_outputs(command);
    command->footer(
        "Examples:\n  felsen compare --alignment data/dna.fasta --tree data/tree.nwk --model HKY "
        "--model GTR\n"
        "  felsen compare --alignment data/dna.fasta --tree data/trees.nwk --model HKY+G4");
  }

  void describe_date() {
    CLI::App* command = add_command("date", "Root a tree and date its nodes, from the tips' dates");
    command->get_option("--tree")->description("A tree; by default it is searched for");
    add_dates(command, "best");
    add_prefix(command, "trees, a table of dates, a job for sample and an HTML page");
    command->footer("Example:\n  felsen date --alignment data/dated.fasta --dates data/dates.csv");
  }

  void describe_fit() {
    CLI::App* command = add_command("fit", "Estimate lengths, dates and models by their maximum");
    add_dates(command, "keep");
    add_fit_outputs(command);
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
    add_dates(command, "keep");
    command->add_option("--method", flags.method, "nuts, the default, or hmc or advi");
    command->add_option("--chains", flags.chains, "By default 4, or 1 for advi")->type_name("N");
    command->add_option("--warmup", flags.warmup, "By default 1000")->type_name("N");
    command->add_option("--draws", flags.draws, "Per chain, by default 1000")->type_name("N");
    add_resume(command, add_prefix(command, "logs, trees, a summary tree and an HTML page"));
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
  line.flags.needs = job::needs_of(name);
  job::Job work = job::read_job(line.path, line.flags, processes);
  work.files = line.files;
  if (processes.size > 1 && work.options.threads == 0) work.options.threads = 1;
  // Several processes would hear of a signal at different steps.
  if (name != "evaluate" && processes.size == 1) console.begins_analysis = catch_interrupts;
  const bool is_clean = job::run(name, work, console);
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
