#include "felsen/date.h"

#include <algorithm>
#include <cmath>

#include "felsen/catalog.h"
#include "felsen/search.h"
#include "src/analyses/date/cautions.h"
#include "src/analyses/date/estimates.h"
#include "src/analyses/date/regression.h"
#include "src/analyses/date/root.h"
#include "src/analyses/fit/rough_fit.h"
#include "src/analyses/monitoring.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/phylo/names.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

std::vector<Partition> with_usual_models(std::vector<Partition> partitions) {
  for (Partition& own : partitions) {
    if (!own.model.is_to_be_chosen()) continue;
    const DataType type = own.patterns.alphabet().type;
    if (own.model.name() != Model::parse("auto").name() ||
        (type != DataType::kDna && type != DataType::kProtein)) {
      fail("date has a default model only for plain DNA and protein; give one");
    }
    own.model = Model::parse(type == DataType::kDna ? "HKY+F+G4" : "LG+G4");
  }
  return partitions;
}

/// What concerns the substitution models.
PosteriorOptions without_clock(PosteriorOptions options, const Likelihood& likelihood) {
  const auto is_of_time = [&](const std::string& label) {
    return !likelihood.model_parameters().find(label.substr(0, label.find('[')));
  };
  const auto has_such_name = [&](const auto& entry) { return is_of_time(entry.first); };
  std::erase_if(options.values, has_such_name);
  std::erase_if(options.priors, has_such_name);
  std::erase_if(options.fixed, is_of_time);
  return {.values = options.values, .priors = options.priors, .fixed = options.fixed};
}

/// With the defaults. A clock that may have a spread of rates gets one.
PosteriorOptions with_clock(PosteriorOptions options) {
  if (!options.clock) options.clock.emplace();
  if (!options.tree_prior) options.tree_prior.emplace();
  const TimeModel plain(options, 2, {1});
  for (const ParameterTable::Row& row : plain.table().rows()) {
    const auto is_it = [&](const std::string& label) {
      return label.substr(0, label.find('[')) == row.name;
    };
    if ((row.role == Role::kHeights || row.role == Role::kBranchRates) &&
        (options.values.contains(row.name) || std::ranges::any_of(options.fixed, is_it) ||
         std::ranges::any_of(options.priors, is_it,
                             &decltype(options.priors)::value_type::first))) {
      fail("date makes its own tree, so {} can be neither given, fixed nor have a prior", row.name);
    }
  }
  for (const ModelDescription& clock : describe_models({ModelKind::kClock})) {
    for (const ParameterDescription& parameter : clock.parameters) {
      if (equal_ignoring_case(clock.name, options.clock->model) &&
          !plain.table().contains(parameter.name)) {
        options.values[parameter.name] = {parameter.prior.value().typical()};
      }
    }
  }
  return options;
}

/// At the fitted lengths, which the substitution models' parameters hardly depend on.
Fit fit_models(const Likelihood& likelihood, const RoughFit& rough, PosteriorOptions options,
               const Monitor& monitor) {
  options = starting_from(rough.parameters, likelihood, std::move(options));
  options.fixed.push_back(declare_branch_lengths({}).name);
  return fit(likelihood, rough.tree, options, {.standard_errors = true, .tolerance = 0.01},
             {.is_cancelled = monitor.is_cancelled});
}

void name_tips(const TimeStart& start, Dating& dating) {
  const std::vector<std::string>& taxa =
      dating.posterior.likelihood().partitions()[0].patterns.taxa();
  const auto places = places_of(taxa);
  for (int node = 0; node < dating.tree.root(); ++node) {
    if (!dating.tree.is_tip(node)) continue;
    const std::string& name = dating.tree.labels()[node];
    const auto& [dated, is_free] = start.tips[places.at(name)];
    if (is_free || dated.value().low < dated.value().high)
      dating.tip_dates[name] = dating.dates[node];
    if (is_free && dated) dating.outliers.push_back(name);
  }
}

/// The line is that of the `trusted` times.
void add_root_to_tip(const Tree& unclocked, const DateRanges& dates,
                     const std::vector<double>& trusted, Dating& dating) {
  const RootToTip line = regress(unclocked, trusted);
  if (std::ranges::min(line.times) == std::ranges::max(line.times)) return;
  RootToTip all = regress(unclocked, middle_dates(unclocked, dates));
  dating.root_to_tip = RootToTip{std::move(all.times), std::move(all.distances), line.slope,
                                 line.intercept, line.correlation};
  std::ranges::copy_if(unclocked.tip_names(), std::back_inserter(dating.dated_tips),
                       [&](const std::string& name) { return dates.contains(name); });
}

}  // namespace

Dating date(const std::vector<Partition>& partitions, const DateRanges& dates,
            const DateOptions& options, const Monitor& monitor) {
  Likelihood likelihood(with_usual_models(partitions), options.engine);
  PosteriorOptions model = with_clock(options.model);
  const Interval middles = require_dates(likelihood, dates, model);
  warn_of_dates(likelihood.partitions()[0].patterns.taxa(), dates, monitor.warn);
  const PosteriorOptions of_models = without_clock(model, likelihood);
  std::optional<Tree> tree = options.tree;
  if (options.root.kind == Rooting::kKeep && (!tree || tree->children(tree->root()).size() != 2)) {
    fail("only a given root with two children can be kept");
  }
  if (!tree) {
    const SearchOptions quick{.seed = options.seed,
                              .model = {.values = of_models.values, .fixed = of_models.fixed},
                              .engine = options.engine,
                              .fit = {.standard_errors = false, .tolerance = 0.03}};
    const Fit found = search(likelihood.partitions(), quick, monitor).fit;
    likelihood = found.posterior.likelihood();
    tree = found.tree;
    require_dates(likelihood, dates, model);
  }
  show_progress(monitor, "fitting the lengths");
  const RoughFit rough = rough_fit(likelihood, *tree, of_models, Effort::kNearestPeak, monitor);
  const Fit models = fit_models(likelihood, rough, of_models, monitor);
  const bool moves_root = options.root.kind == Rooting::kBest;
  const bool has_one_date = middles.low == middles.high;
  const Tree unclocked = rooted_as_fitted(
      rough.tree, moves_root && has_one_date ? Rooting{Rooting::kMidpoint} : options.root, dates);
  // Of dates that mean nothing, those that the survey keeps would look right. So the test sets
  // aside no more than the regression itself does.
  const std::vector<double> given = middle_dates(unclocked, dates);
  const std::vector<double> on_line = trusted_times(unclocked, given, false);
  DatingFacts facts{.has_sloping_line =
                        !has_one_date &&
                        beats_shuffled_times(unclocked, on_line, moves_root, options.seed)};

  const auto run = [&](bool doubts_dates) {
    TimeStart start = first_start(
        likelihood, unclocked, rough.parameters, dates,
        doubts_dates ? with_far_clades(unclocked, given, on_line) : usual_times(given), model);
    if (doubts_dates)
      start = survey(likelihood, start, moves_root, Random{options.seed, 0}.bits(), monitor);
    TimeChain chain(likelihood, start, moves_root, Random{options.seed, 1}.bits());
    TimeDraws draws = draw_times(chain, monitor);
    facts = {draws.effective_size, start.present, start.present - chain.state().latest,
             facts.has_sloping_line};
    Dating found = summarize_times(chain, start, std::move(draws),
                                   starting_from(models.parameters, likelihood, model));
    name_tips(start, found);
    return found;
  };
  Dating dating = run(!has_one_date);
  const bool has_signal =
      is_rate_bounded(dating, regress(unclocked, given).times.size()) &&
      (facts.has_sloping_line ||
       has_scale(model, dating.posterior.parameters()[declare_clock_rate().name][0]));
  // Without a signal the sequences cannot speak against many dates, so only far ones stay aside.
  if (!has_signal && dating.outliers.size() > 1) dating = run(false);
  dating.has_signal = has_signal;

  for (std::size_t i = 0; i < partitions.size(); ++i) {
    if (partitions[i].model.is_to_be_chosen()) dating.defaulted.push_back(i);
  }
  add_intervals_of_models(models, dating);
  DateRanges trusted = dates;
  for (const std::string& name : dating.outliers) trusted.erase(name);
  add_root_to_tip(unclocked, dates, middle_dates(unclocked, trusted), dating);
  add_cautions(facts, dates, options, dating, monitor);
  return dating;
}

}  // namespace felsen
