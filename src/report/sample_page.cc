// The HTML page of a sample.
#include <fmt/core.h>

#include <cmath>

#include "felsen/report.h"
#include "src/analyses/sample/draws.h"
#include "src/report/figures.h"
#include "src/report/node_dates.h"
#include "src/report/page_parts.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using report::figure;
using report::Page;
using report::Row;

constexpr std::size_t kMostTraces = 24;

bool has_bad_r_hat(const Row& row) { return parse_number(row.back()).value_or(1) > kLargestRHat; }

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

  page.add_heading("Traces and densities");
  for (const std::string& label : labels) {
    const std::vector<std::vector<double>> chains = sampled.draws.column(label);
    std::vector<double> all;
    for (const std::vector<double>& chain : chains)
      all.insert(all.end(), chain.begin(), chain.end());
    page.add_figure(report::trace_figure(label, chains) + report::density_figure(label, all));
  }
}

}  // namespace

std::string to_html(const Sample& sampled, std::string_view title) {
  if (!sampled.means) fail("the sample has no summaries: nothing was drawn, or it is not finished");
  const JointModel& model = JointModel::of(sampled.posterior);
  const std::size_t chains = sampled.draws.chains.size();
  Page page = report::start_page(
      title, model,
      fmt::format("{} draws by {} in {} chain{}, from the seed {}. {}", sampled.draws.total(),
                  to_upper(method_names()[static_cast<int>(sampled.options.method)]), chains,
                  chains > 1 ? "s" : "", sampled.options.seed,
                  sampled.elbo ? fmt::format("The ELBO is {:.2f}.", *sampled.elbo)
                               : fmt::format("Of them, {} diverged.", sampled.divergences.value())),
      sampled.notes);

  const auto summary_of = [&](std::size_t position, std::size_t entry) {
    return sampled.summaries.at(model.table[position].name)[entry];
  };
  std::vector<Row> rows = {{"parameter", "mean", "sd", "2.5%", "97.5%", "ESS", "R-hat"}};
  for (const std::string& label : derived_labels(sampled)) {
    rows.push_back(summary_row(sampled.summaries.at(label)[0], 6));
    rows.back().insert(rows.back().begin(), label);
  }
  report::add_estimates(
      page, model, rows,
      [&](std::size_t position, std::size_t entry) {
        return summary_row(summary_of(position, entry));
      },
      has_bad_r_hat);
  add_traces(page, model, sampled);
  if (model.time_tree) {
    std::vector<const std::vector<double>*> draws;
    for (const auto& chain : sampled.draws.chains) {
      for (const std::vector<double>& draw : chain) draws.push_back(&draw);
    }
    report::add_population(page, model, sampled.means->list()[0].values.back(), draws.size(),
                           [&](std::size_t i) { return sampled.parameters_at(*draws[i]); });
  }
  report::add_root_to_tip(page, model, sampled.root_to_tip, model.tree.tip_names());
  report::add_tree(page, model, *sampled.means, report::height_intervals(sampled),
                   "Nodes stand at their means, and bars cover the central 95% of the draws.");
  return page.html();
}

}  // namespace felsen
