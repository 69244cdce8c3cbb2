// The HTML pages of a fit and of a sample.

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "felsen/report.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/phylo/lengths.h"
#include "src/report/figures.h"
#include "src/report/fit_page.h"
#include "src/report/selection.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using report::Page;
using Row = std::vector<std::string>;

constexpr std::size_t kMostUnfolded = 12;
constexpr std::size_t kMostTraces = 24;
constexpr const char* kLengthUnit = "substitutions per site";

std::string figure(double x, int digits = 5) {
  return std::isfinite(x) ? fmt::format("{:.{}g}", x, digits) : "–";
}

Page start_page(std::string_view title, const JointModel& model, const std::string& outcome,
                const std::vector<std::string>& notes) {
  Page page(title);
  page.add_paragraph(fmt::format("{} tips and {} sites. {}", model.tree.tip_names().size(),
                                 model.site_count(), outcome));
  for (const std::string& note : notes) page.add_paragraph(note);
  return page;
}

/// An entry of the heights, the lengths or the branch rates is named by its tips.
std::vector<std::string> entry_names(const JointModel& model, std::size_t position) {
  const Parameter& parameter = model.parameters.list()[position];
  std::vector<std::string> names;
  std::vector<std::string> nodes;
  if (model.makes_lengths(position) && parameter.is_list) {
    nodes = model.tree.branch_names();
    nodes.emplace_back("the root");
  }
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    names.push_back(parameter.label(i));
    if (nodes.empty()) continue;
    const bool is_height = model.time_tree && position == 0;
    names.back() += ", " + nodes[is_height ? model.time_tree->internal_nodes()[i] : i];
  }
  return names;
}

/// `rows` starts with the header. Long lists get tables of their own, which are folded.
void add_estimates(Page& page, const JointModel& model, std::vector<Row> rows,
                   const std::function<Row(std::size_t, std::size_t)>& figures_of) {
  std::vector<std::pair<std::string, std::vector<Row>>> folded;
  for (std::size_t position = 0; position < model.parameters.list().size(); ++position) {
    const Parameter& parameter = model.parameters.list()[position];
    const bool is_long = position == 0 || parameter.values.size() > kMostUnfolded;
    std::vector<Row>& table =
        is_long ? folded.emplace_back(parameter.name, std::vector<Row>(1, rows[0])).second : rows;
    for (std::size_t i = 0; const std::string& name : entry_names(model, position)) {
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
void add_tree(Page& page, const JointModel& model, const Parameters& at,
              const std::vector<Interval>& bars, std::string_view bar_meaning) {
  page.add_heading("Tree");
  if (!model.time_tree) {
    page.add_figure(report::tree_figure(model.tree, depths_of(model.tree, at.list()[0].values), {},
                                        kLengthUnit));
    return;
  }
  const TimeTree& times = *model.time_tree;
  const double present = times.present().value_or(0);
  std::vector<double> places = times.by_node(at.list()[0].values);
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
  page.add_figure(report::tree_figure(model.tree, places, intervals,
                                      times.present() ? "year" : "time, from the youngest tip"));
}

/// In the order of the tree's labels.
std::string measures_in(const BranchSupport& support) {
  std::vector<std::string> names;
  if (!support.sh_alrt.empty()) names = {"SH-aLRT in percent", "aBayes"};
  if (!support.bootstrap.empty()) names.emplace_back("the bootstrap in percent");
  return join(names, " / ");
}

void add_root_to_tip(Page& page, const JointModel& model, const std::optional<RootToTip>& line) {
  if (!line) return;
  page.add_heading("Root to tip");
  page.add_paragraph(fmt::format(
      "Without a clock, the distance from the root grows by {:.3g} per unit of time, with the "
      "correlation {:.2f}.{}",
      line->slope, line->correlation, line->has_signal() ? "" : " There is no temporal signal."));
  page.add_figure(report::regression_figure(
      {line->times, line->distances, model.tree.tip_names(), line->slope, line->intercept},
      model.time_tree.value().present() ? "year" : "time", "substitutions per site"));
}

Row summary_row(const Summary& summary, int digits = 5) {
  return {figure(summary.mean, digits),       figure(summary.sd, 3),
          figure(summary.q025, digits),       figure(summary.q975, digits),
          figure(std::round(summary.ess), 9), figure(summary.r_hat, 4)};
}

/// The columns of the draws that are neither densities nor parameters.
std::vector<std::string> derived_labels(const Sample& sampled) {
  if (sampled.summaries.contains("root_date")) return {"root_date", "tree_length"};
  return {"tree_length"};
}

void add_traces(Page& page, const JointModel& model, const Sample& sampled) {
  std::vector<std::string> labels = derived_labels(sampled);
  labels.insert(labels.begin(), sampled.draws.labels[0]);
  for (const Parameter& parameter : model.parameters.list()) {
    const bool shows_root =
        model.time_tree && &parameter == &model.heights() && !model.time_tree->present();
    const std::size_t last = parameter.values.size() - 1;
    if ((!parameter.is_list || shows_root) && !parameter.is_fixed(last)) {
      labels.push_back(parameter.label(last));
    }
  }
  labels.resize(std::min(labels.size(), kMostTraces));

  page.add_heading("Traces");
  for (const std::string& label : labels) {
    page.add_figure(report::trace_figure(label, sampled.draws.column(label)));
  }
}

}  // namespace

Page report::fit_page(const Fit& fitted, std::string_view title) {
  const JointModel& model = JointModel::of(fitted.posterior);
  std::string outcome = fmt::format("The fit {} after {} iterations, at the log-likelihood {:.4f}",
                                    fitted.converged ? "converged" : "ended without converging",
                                    fitted.iterations, fitted.log_likelihood);
  if (fitted.log_prior) outcome += fmt::format(" and the log prior {:.4f}", *fitted.log_prior);
  Page page = start_page(title, model, outcome + ".", fitted.notes);

  const auto error_of = [&](std::size_t position, std::size_t entry) {
    const std::string& name = model.parameters.list()[position].name;
    const Parameter* errors = fitted.standard_errors ? fitted.standard_errors->find(name) : nullptr;
    return errors ? errors->values[entry] : std::nan("");
  };
  const std::vector<double>& first = model.parameters.list()[0].values;
  std::vector<Row> rows = {{"parameter", "estimate", "standard error"}};
  if (fitted.root_date) {
    rows.push_back(
        {"root_date", figure(*fitted.root_date, 6), figure(error_of(0, first.size() - 1), 3)});
  }
  add_estimates(page, model, rows, [&](std::size_t position, std::size_t entry) {
    return Row{figure(model.parameters.list()[position].values[entry]),
               figure(error_of(position, entry), 3)};
  });
  report::add_selection(page, fitted);
  add_root_to_tip(page, model, fitted.root_to_tip);
  std::vector<Interval> bars;
  for (std::size_t i = 0; fitted.standard_errors && i < first.size(); ++i) {
    const double margin = 1.96 * error_of(0, i);
    bars.push_back({std::max(first[i] - margin, 0.0), first[i] + margin});
  }
  if (const std::string measures = measures_in(fitted.support); !measures.empty()) {
    page.add_heading("Tree");
    page.add_paragraph("Branches show " + measures + ".");
    page.add_figure(tree_figure(fitted.tree, depths_of(fitted.tree, fitted.tree.lengths()), {},
                                kLengthUnit, true));
  } else {
    add_tree(page, model, model.parameters, bars, "Bars reach 1.96 standard errors each way.");
  }
  return page;
}

std::string to_html(const Fit& fitted, std::string_view title) {
  return report::fit_page(fitted, title).html();
}

std::string to_html(const Sample& sampled, std::string_view title) {
  if (!sampled.means) fail("the sample has no summaries: nothing was drawn, or it is not finished");
  const JointModel& model = JointModel::of(sampled.posterior);
  const std::size_t chains = sampled.draws.chains.size();
  Page page = start_page(
      title, model,
      fmt::format("{} draws by {} in {} chain{}, from the seed {}. {}", sampled.draws.total(),
                  to_upper(method_names()[static_cast<int>(sampled.options.method)]), chains,
                  chains > 1 ? "s" : "", sampled.options.seed,
                  sampled.elbo ? fmt::format("The ELBO is {:.2f}.", *sampled.elbo)
                               : fmt::format("{} diverged.", sampled.divergences.value())),
      sampled.notes);

  const auto summary_of = [&](std::size_t position, std::size_t entry) {
    return sampled.summaries.at(model.table[position].name)[entry];
  };
  std::vector<Row> rows = {{"parameter", "mean", "sd", "2.5%", "97.5%", "ESS", "R-hat"}};
  for (const std::string& label : derived_labels(sampled)) {
    rows.push_back(summary_row(sampled.summaries.at(label)[0], 6));
    rows.back().insert(rows.back().begin(), label);
  }
  add_estimates(page, model, rows, [&](std::size_t position, std::size_t entry) {
    return summary_row(summary_of(position, entry));
  });
  add_traces(page, model, sampled);
  add_root_to_tip(page, model, sampled.root_to_tip);
  std::vector<Interval> bars(model.parameters.list()[0].values.size());
  for (std::size_t i = 0; i < bars.size(); ++i) {
    if (!model.parameters.list()[0].is_fixed(i))
      bars[i] = {summary_of(0, i).q025, summary_of(0, i).q975};
  }
  add_tree(page, model, *sampled.means, bars,
           "Nodes stand at their means, and bars cover the central 95% of the draws.");
  return page.html();
}

}  // namespace felsen
