#include "src/job/job.h"

#include <array>
#include <limits>

#include "src/job/model_keys.h"
#include "src/job/prior_keys.h"
#include "src/job/sampler_options.h"
#include "src/job/search_keys.h"
#include "src/phylo/alphabet.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

using std::filesystem::path;

AlignmentSpec read_alignment_key(const Field& field, const path& folder) {
  if (field.is_string()) return {.path = field.file_in(folder)};
  field.require_keys_among(
      {"path", "text", "sequences", "type", "genetic_code", "states", "ambiguity"});
  AlignmentSpec spec;
  if (const auto file = field.find("path")) spec.path = file->file_in(folder);
  if (const auto text = field.find("text")) {
    if (spec.path) fail("alignment has both a path and text");
    spec.text = text->string();
  }
  if (const auto sequences = field.find("sequences")) {
    if (spec.path || spec.text)
      fail("alignment has both {} and sequences", spec.path ? "a path" : "text");
    for (const auto& [name, value] : sequences->members()) {
      spec.sequences.push_back({name, value.string()});
      std::erase_if(spec.sequences.back().characters, is_space);
    }
  }
  if (const auto states = field.find("states")) {
    spec.states = states->integer(2, kStandardSymbols.size());
  }
  if (const auto type = field.find("type")) {
    spec.type =
        static_cast<DataType>(type->choice({"dna", "protein", "codon", "binary", "standard"}));
    if (spec.states && spec.type != DataType::kStandard) {
      fail("alignment.states is for the type standard");
    }
  }
  if (const auto code = field.find("genetic_code")) {
    spec.genetic_code = static_cast<int>(code->integer(1, 99));
    sense_codons(spec.genetic_code);
  }
  if (const auto ambiguity = field.find("ambiguity")) {
    spec.ambiguity_is_missing = ambiguity->choice({"sets", "missing"}) == 1;
  }
  return spec;
}

void read_partitions_key(const Field& field, const path& folder, Job& job) {
  if (field.is_string()) {
    job.partition_file = field.file_in(folder);
    return;
  }
  for (const Field& item : field.items()) {
    item.require_keys_among({"name", "sites", "model", "relative_rate"});
    ListedPartition spec{item.at("name").string(), item.at("sites").string()};
    if (spec.name.empty()) fail("{}.name is empty", item.path());
    if (const auto model = item.find("model")) spec.model = read_model(*model, folder);
    if (const auto rate = item.find("relative_rate")) spec.relative_rate = rate->number();
    job.partitions.push_back(std::move(spec));
  }
  if (job.partitions.empty()) fail("partitions is an empty list");
}

void read_outputs(const std::vector<Field>& outputs, const std::optional<Field>& direction,
                  Job& job) {
  Request& request = job.request;
  bool wants_hvp = false;
  bool wants_errors = false;
  const std::array flags = {&request.gradient,
                            &wants_hvp,
                            &request.hessian,
                            &request.score_products,
                            &request.site_log_likelihoods,
                            &request.site_rates,
                            &request.ancestral_states,
                            &job.wants_prior_gradient,
                            &wants_errors,
                            &request.site_classes,
                            &request.positive_selection,
                            &job.wants_support};
  for (const Field& output : outputs) {
    *flags.at(output.choice({"gradient", "hvp", "hessian", "score_products", "site_log_likelihoods",
                             "site_rates", "ancestral_states", "prior_gradient", "standard_errors",
                             "site_classes", "positive_selection", "support"})) = true;
  }
  if (wants_errors && job.standard_errors == false)
    fail("standard_errors are both asked for and switched off");
  if (wants_errors) job.standard_errors = true;
  if (!wants_hvp) return;
  if (!direction) fail("the output hvp needs the key 'direction'");
  std::vector<Parameter> along;
  for (const auto& [name, value] : direction->members()) along.push_back({name, value.numbers()});
  request.direction = Parameters(std::move(along));
}

void read_models(const Field& root, const path& folder, const Overrides& overrides, Job& job) {
  if (overrides.model) {
    job.model = read_model(Field::of_flag("--model", *overrides.model), {});
  } else if (const auto model = root.find("model")) {
    job.model = read_model(*model, folder);
  } else if (overrides.needs == Needs::kOnlyData) {
    job.model = Model::parse("auto");
  }
  for (const std::string& text : overrides.models) {
    job.models.push_back(read_model(Field::of_flag("--model", text), {}));
  }
  if (const auto listed = root.find("models"); listed && job.models.empty()) {
    for (const Field& model : listed->items()) job.models.push_back(read_model(model, folder));
    if (job.models.empty()) fail("models is an empty list");
  }
  if (const auto by_name = root.find("partition_models")) {
    for (const auto& [name, model] : by_name->members()) {
      job.partition_models.emplace(name, read_model(model, folder));
    }
  }
}

Job read_keys(const Field& root, const path& folder, const Overrides& overrides) {
  if (const auto format = root.find("format"); format && format->number() != kFormat) {
    fail("format is {}, and this felsen reads format {}", format->number(), kFormat);
  }
  root.require_keys_among({"$schema",
                           "format",
                           "alignment",
                           "tree",
                           "model",
                           "partitions",
                           "clock",
                           "tree_prior",
                           "priors",
                           "calibrations",
                           "parameters",
                           "sampler",
                           "outputs",
                           "direction",
                           "fixed",
                           "engine",
                           "threads",
                           "seed",
                           "sites",
                           "linked",
                           "standard_errors",
                           "models",
                           "partition_models",
                           "search",
                           "root"});
  const auto setting = [&](const std::string& key, const std::optional<std::string>& flag,
                           bool is_number = false) {
    return flag ? Field::of_flag("--" + key, *flag, is_number) : root.find(key);
  };

  Job job;
  if (const auto alignment = root.find("alignment")) {
    job.alignment = read_alignment_key(*alignment, folder);
  }
  if (overrides.alignment) {
    job.alignment.path = Field::of_flag("--alignment", *overrides.alignment).file_in({});
  }
  if (const auto tree = setting("tree", overrides.tree)) {
    job.tree = read_tree_source(*tree, overrides.tree ? path() : folder);
  } else if (overrides.needs != Needs::kOnlyData) {
    fail("there is no tree: give the key 'tree', or --tree; felsen search finds one");
  }
  read_models(root, folder, overrides, job);
  if (const auto partitions = root.find("partitions")) {
    read_partitions_key(*partitions, folder, job);
  } else if (!job.model && (job.models.empty() || overrides.needs != Needs::kAnyModels)) {
    fail("there is no model: give the key 'model' or 'partitions', or --model");
  } else if (job.alignment.states) {
    // With partitions, the others may be of another type.
    job.alignment.type = DataType::kStandard;
  }

  std::vector<Field> outputs;
  for (const std::string& name : overrides.outputs) {
    outputs.push_back(Field::of_flag("--compute", name));
  }
  if (const auto listed = root.find("outputs"); listed && outputs.empty()) {
    outputs = listed->items();
  }
  if (const auto errors = root.find("standard_errors")) job.standard_errors = errors->boolean();
  read_outputs(outputs, root.find("direction"), job);
  if (overrides.skips_standard_errors) job.standard_errors = false;
  if (const auto linked = root.find("linked")) {
    for (const Field& name : linked->items()) job.linked.push_back(name.string());
  }
  read_prior_keys(root, folder, overrides, job);
  job.root = read_rooting(root.find("root"), overrides);
  job.sampler = read_sampler(root.find("sampler"), overrides);
  job.search = read_search(root.find("search"), folder, overrides);

  if (const auto engine = setting("engine", overrides.engine)) {
    job.options.engine = static_cast<Engine>(engine->choice({"native", "graph", "eager"}));
  }
  if (const auto threads = setting("threads", overrides.threads, true)) {
    job.options.threads = static_cast<int>(threads->integer(0, limits::kThreads));
  }
  if (const auto seed = setting("seed", overrides.seed, true)) {
    job.seed = seed->integer(0, std::numeric_limits<std::uint64_t>::max());
  }
  if (const auto sites = setting("sites", overrides.sites, true)) {
    job.sites = sites->integer(1, limits::kSites);
  }
  return job;
}

}  // namespace

void require_kept_root(const Job& job) {
  if (job.root && job.root->kind != Rooting::kKeep)
    fail("{}: root is for date, fit and sample", job.name);
}

Job parse_job(Text text, const path& folder, const Overrides& overrides) {
  std::string content = text.read_all();
  Text kept = Text::of(content, text.name());
  const Field root = Field::parse(kept);
  Job job = at_place(text.name(), [&] { return read_keys(root, folder, overrides); });
  job.name = text.name();
  job.text = std::move(content);
  job.folder = folder;
  job.overrides = overrides;
  return job;
}

Job read_job(const std::string& file, const Overrides& overrides, const ProcessGroup& processes) {
  if (file.empty()) return parse_job(Text::of("{}", "the command line"), {}, overrides);
  if (file != "-") return parse_job(Text::open(file), path(file).parent_path(), overrides);
  Text input = Text::standard_input();
  const std::string content = processes.gather(processes.rank == 0 ? input.read_all() : "")[0];
  return parse_job(Text::of(content, input.name()), {}, overrides);
}

}  // namespace felsen::job
