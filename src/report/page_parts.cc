#include "src/report/page_parts.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "felsen/ad/ops.h"
#include "src/phylo/lengths.h"
#include "src/report/figures.h"

namespace felsen::report {
namespace {

constexpr std::size_t kMostUnfolded = 12;

}  // namespace

Page start_page(std::string_view title, const JointModel& model, const std::string& outcome,
                const std::vector<std::string>& notes) {
  Page page(title);
  for (const std::string& sentence : assumptions_of(model)) page.add_paragraph(sentence);
  page.add_paragraph(outcome);
  for (const std::string& note : notes) page.add_paragraph(note);
  return page;
}

void add_estimates(Page& page, const JointModel& model, std::vector<Row> rows,
                   const std::function<Row(std::size_t, std::size_t)>& figures_of,
                   const Page::RowTest& stands_out) {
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
  if (rows.size() > 1) page.add_table(rows, {}, stands_out);
  for (const auto& [name, table] : folded) page.add_table(table, name, stands_out);
}

void add_tree(Page& page, const JointModel& model, const Parameters& at,
              const std::vector<Interval>& bars, std::string_view bar_meaning) {
  page.add_heading("Tree");
  if (!model.time_tree) {
    page.add_figure(
        tree_figure(model.tree, depths_of(model.tree, at.list()[0].values), {}, kLengthUnit));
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
  if (std::ranges::any_of(bars, [](Interval bar) { return std::isfinite(bar.high); }))
    page.add_paragraph(bar_meaning);
  page.add_figure(tree_figure(model.tree, places, intervals,
                              times.present() ? "year" : "time, from the youngest tip"));
}

void add_root_to_tip(Page& page, const JointModel& model, const std::optional<RootToTip>& line,
                     const std::vector<std::string>& tips,
                     const std::vector<std::string>& outliers) {
  if (!line) return;
  page.add_heading("Root to tip");
  page.add_paragraph(
      fmt::format("Without a clock, the distance from the root grows by {:.3g} per {}, with the "
                  "correlation {:.2f}.{}",
                  line->slope, model.time_tree.value().present() ? "year" : "unit of time",
                  line->correlation, line->has_signal() ? "" : " There is no temporal signal."));
  page.add_figure(regression_figure(
      {line->times, line->distances, tips, line->slope, line->intercept, outliers},
      model.time_tree.value().present() ? "year" : "time", "substitutions per site"));
}

void add_population(Page& page, const JointModel& model, double root_height, std::size_t count,
                    const std::function<Parameters(std::size_t)>& values_at) {
  constexpr std::int64_t kPoints = 120;
  constexpr std::size_t kMostCurves = 400;
  if (!model.has_tree_prior() || !model.time_model.value().tree_density().is_coalescent) return;
  const ad::Value heights =
      cast(ad::arange(kPoints + 1), ad::DType::kF64) * (root_height / kPoints);
  std::vector<std::vector<double>> sizes(kPoints + 1);
  for (std::size_t i = 0; i < count; i += (count - 1) / kMostCurves + 1) {
    const ad::Value of_merge =
        model.time_model.value().factors(heights, values_at(i).tensors()).merge;
    for (std::size_t point = 0; const double size : (0.0 * heights - of_merge).to_vector()) {
      sizes[point++].push_back(size / std::numbers::ln10);
    }
  }
  const std::optional<double> present = model.time_tree.value().present();
  Band band{(present.value_or(0) - heights).to_vector()};
  for (std::vector<double>& own : sizes) {
    std::ranges::sort(own);
    band.low.push_back(own[own.size() / 40]);
    band.middle.push_back(own[own.size() / 2]);
    band.high.push_back(own[own.size() - 1 - own.size() / 40]);
  }
  page.add_heading("Population");
  page.add_paragraph(fmt::format("Its effective size times the time of a generation{}.",
                                 count > 1 ? ": the median, and the central 95%" : ""));
  page.add_figure(
      band_figure(band, present ? "year" : "time, from the youngest tip",
                  present ? "years, on a logarithmic scale" : "time, on a logarithmic scale"));
}

}  // namespace felsen::report
