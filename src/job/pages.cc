#include "src/job/pages.h"

#include <cmath>
#include <functional>

#include "src/job/sampler_options.h"
#include "src/phylo/lengths.h"
#include "src/report/figures.h"
#include "src/report/page.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

using report::Page;
using Row = std::vector<std::string>;

constexpr std::size_t kMostUnfolded = 12;
constexpr std::size_t kMostTraces = 24;

std::string figure(double x, int digits = 5) {
  return std::isfinite(x) ? fmt::format("{:.{}g}", x, digits) : "–";
}

Page start_page(std::string_view command, const Job& job, const Posterior& posterior,
                const std::string& outcome, const std::vector<std::string>& notes) {
  Page page(fmt::format("felsen {}: {}", command,
                        std::filesystem::path(job.files.prefix).filename().string()));
  page.add_paragraph(fmt::format("{} tips and {} sites. {}", posterior.tree.tip_names().size(),
                                 posterior.data.site_count(), outcome));
  for (const std::string& note : notes) page.add_paragraph(note);
  return page;
}

/// An entry of the heights, the lengths or the branch rates is named by its tips.
std::vector<std::string> entry_names(const Posterior& posterior, std::size_t position) {
  const Parameter& parameter = posterior.parameters.list()[position];
  std::vector<std::string> names;
  std::vector<std::string> nodes;
  if (position < posterior.length_parameter_count() && parameter.is_list) {
    nodes = posterior.tree.branch_names();
    nodes.emplace_back("the root");
  }
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    names.push_back(parameter.label(i));
    if (nodes.empty()) continue;
    const bool is_height = posterior.time_tree && position == 0;
    names.back() += ", " + nodes[is_height ? posterior.time_tree->internal_nodes()[i] : i];
  }
  return names;
}

/// `rows` starts with the header. Long lists get tables of their own, which are folded.
void add_estimates(Page& page, const Posterior& posterior, std::vector<Row> rows,
                   const std::function<Row(std::size_t, std::size_t)>& figures_of) {
  std::vector<std::pair<std::string, std::vector<Row>>> folded;
  for (std::size_t position = 0; position < posterior.parameters.list().size(); ++position) {
    const Parameter& parameter = posterior.parameters.list()[position];
    const bool is_long = position == 0 || parameter.values.size() > kMostUnfolded;
    std::vector<Row>& table =
        is_long ? folded.emplace_back(parameter.name, std::vector<Row>(1, rows[0])).second : rows;
    for (std::size_t i = 0; const std::string& name : entry_names(posterior, position)) {
      table.push_back(parameter.is_fixed(i) ? Row{figure(parameter.values[i]), "fixed"}
                                            : figures_of(position, i));
      table.back().insert(table.back().begin(), name);
      ++i;
    }
  }
  page.add_heading("Estimates");
  if (rows.size() > 1) page.add_table(rows);
  for (const auto& [name, table] : folded) page.add_table(table, name);
}

/// `bars` has an interval for each height.
void add_tree(Page& page, const Posterior& posterior, const Parameters& at,
              const std::vector<Interval>& bars, std::string_view bar_meaning) {
  page.add_heading("Tree");
  if (!posterior.time_tree) {
    page.add_figure(report::tree_figure(posterior.tree,
                                        depths_of(posterior.tree, at["branch_lengths"]), {},
                                        "substitutions per site"));
    return;
  }
  const TimeTree& times = *posterior.time_tree;
  const double present = times.present().value_or(0);
  std::vector<double> places = times.by_node(at["heights"]);
  std::vector<std::pair<double, double>> intervals;
  for (double& place : places) {
    place = present - place;
    intervals.emplace_back(place, place);
  }
  for (std::size_t i = 0; i < bars.size(); ++i) {
    if (!std::isfinite(bars[i].high)) continue;
    intervals[times.internal_nodes()[i]] = {present - bars[i].high, present - bars[i].low};
  }
  if (!bars.empty()) page.add_paragraph(bar_meaning);
  page.add_figure(report::tree_figure(posterior.tree, places, intervals,
                                      times.present() ? "year" : "time, from the youngest tip"));
}

void add_root_to_tip(Page& page, const Posterior& posterior, const std::optional<RootToTip>& line) {
  if (!line) return;
  page.add_heading("Root to tip");
  page.add_paragraph(fmt::format(
      "Without a clock, the distance from the root grows by {:.3g} per unit of time, with the "
      "correlation {:.2f}.{}",
      line->slope, line->correlation, line->has_signal() ? "" : " There is no temporal signal."));
  page.add_figure(report::regression_figure(
      {line->times, line->distances, posterior.tree.tip_names(), line->slope, line->intercept},
      posterior.time_tree.value().present() ? "year" : "time", "substitutions per site"));
}

Row summary_row(const Summary& summary, int digits = 5) {
  return {figure(summary.mean, digits),       figure(summary.sd, 3),
          figure(summary.q025, digits),       figure(summary.q975, digits),
          figure(std::round(summary.ess), 9), figure(summary.r_hat, 4)};
}

void add_traces(Page& page, const Posterior& posterior, const Draws& draws) {
  std::vector<std::size_t> columns = {0};
  for (std::size_t i = Draws::kDensityColumns; i < draws.first_entry_column(); ++i) {
    columns.push_back(i);
  }
  for (std::size_t position = 0; position < posterior.parameters.list().size(); ++position) {
    const Parameter& parameter = posterior.parameters.list()[position];
    const bool shows_root =
        parameter.name == "heights" && !posterior.root_date(posterior.parameters);
    if (parameter.is_list && !shows_root) continue;
    if (const auto column = draws.column_of(position, parameter.values.size() - 1)) {
      columns.push_back(*column);
    }
  }
  columns.resize(std::min(columns.size(), kMostTraces));
  page.add_heading("Traces");
  for (const std::size_t column : columns) {
    page.add_figure(report::trace_figure(draws.labels()[column], draws.column(column)));
  }
}

}  // namespace

std::string fit_page(const Job& job, const Posterior& posterior, const TreeResult& result,
                     const Fitted& fitted) {
  std::string outcome =
      fmt::format("The search {} after {} iterations, at the log-likelihood {:.4f}",
                  fitted.search.converged ? "converged" : "ended without converging",
                  fitted.search.iterations, result.evaluation.log_likelihood);
  if (const auto prior = result.evaluation.log_prior) {
    outcome += fmt::format(" and the log prior {:.4f}", *prior);
  }
  Page page = start_page("fit", job, posterior, outcome + ".", fitted.notes);

  const auto error_of = [&](std::size_t position, std::size_t entry) {
    const std::string& name = posterior.parameters.list()[position].name;
    const Parameter* errors = fitted.standard_errors ? fitted.standard_errors->find(name) : nullptr;
    return errors ? errors->values[entry] : std::nan("");
  };
  const std::vector<double>& first = posterior.parameters.list()[0].values;
  std::vector<Row> rows = {{"parameter", "estimate", "standard error"}};
  if (result.root_date) {
    rows.push_back(
        {"root_date", figure(*result.root_date, 6), figure(error_of(0, first.size() - 1), 3)});
  }
  add_estimates(page, posterior, rows, [&](std::size_t position, std::size_t entry) {
    return Row{figure(posterior.parameters.list()[position].values[entry]),
               figure(error_of(position, entry), 3)};
  });
  add_root_to_tip(page, posterior, fitted.root_to_tip);
  std::vector<Interval> bars;
  for (std::size_t i = 0; fitted.standard_errors && i < first.size(); ++i) {
    const double margin = 1.96 * error_of(0, i);
    bars.push_back({std::max(first[i] - margin, 0.0), first[i] + margin});
  }
  add_tree(page, posterior, posterior.parameters, bars,
           "Bars reach 1.96 standard errors each way.");
  return page.html();
}

std::string sample_page(const Job& job, const Posterior& posterior, const Draws& draws,
                        const Sampled& sampled) {
  Page page = start_page(
      "sample", job, posterior,
      fmt::format("{} draws by {} in {} chain{}, from the seed {}. {}", draws.total(),
                  to_upper(method_names()[static_cast<int>(sampled.options.method)]),
                  draws.chain_count(), draws.chain_count() > 1 ? "s" : "", sampled.options.seed,
                  sampled.elbo ? fmt::format("The ELBO is {:.2f}.", *sampled.elbo)
                               : fmt::format("{} diverged.", sampled.divergences.value())),
      sampled.notes);
  std::vector<Row> rows = {{"parameter", "mean", "sd", "2.5%", "97.5%", "ESS", "R-hat"}};
  for (std::size_t i = Draws::kDensityColumns; i < draws.first_entry_column(); ++i) {
    rows.push_back(summary_row(sampled.summaries[i], 6));
    rows.back().insert(rows.back().begin(), draws.labels()[i]);
  }
  add_estimates(page, posterior, rows, [&](std::size_t position, std::size_t entry) {
    return summary_row(sampled.summaries[draws.column_of(position, entry).value()]);
  });
  add_traces(page, posterior, draws);
  add_root_to_tip(page, posterior, sampled.root_to_tip);
  std::vector<Interval> bars(posterior.parameters.list()[0].values.size());
  for (std::size_t i = 0; i < bars.size(); ++i) {
    if (const auto column = draws.column_of(0, i)) {
      bars[i] = {sampled.summaries[*column].q025, sampled.summaries[*column].q975};
    }
  }
  add_tree(page, posterior, sampled.means.value(), bars,
           "Nodes stand at their means, and bars cover the central 95% of the draws.");
  return page.html();
}

}  // namespace felsen::job
