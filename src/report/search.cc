// What a search adds to the page of its fit, and the table of its models.
#include <fmt/format.h>

#include <cmath>

#include "felsen/report.h"
#include "src/io/table.h"
#include "src/report/page_parts.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using report::Row;

/// With its header. If no model was chosen, it has the one that was given.
std::vector<Row> model_rows(const Search& found) {
  const std::vector<Partition>& partitions = found.fit.posterior.likelihood().partitions();
  std::vector<Row> rows = {
      {"partition", "model", "log_likelihood", "free_parameters", "aic", "aicc", "bic"}};
  const auto add = [&](const std::string& partition, const std::string& model,
                       double log_likelihood, const Criteria& criteria) {
    const auto figure = [](double x) { return std::isnan(x) ? "NA" : fmt::format("{:.3f}", x); };
    rows.push_back({partition.empty() ? "all" : partition, model, figure(log_likelihood),
                    std::to_string(criteria.free_parameters), figure(criteria.aic),
                    figure(criteria.aicc), figure(criteria.bic)});
  };
  for (const auto& [partition, model, log_likelihood, criteria] : found.trials) {
    add(partitions[partition].name, model, log_likelihood, criteria);
  }
  if (found.trials.empty()) {
    add("", partitions.size() == 1 ? partitions[0].model.name() : "as given",
        found.fit.log_likelihood, found.fit.criteria);
  }
  return rows;
}

}  // namespace

std::string models_table(const Search& found) {
  std::string text;
  for (Row& row : model_rows(found)) {
    // The others are numbers, whose minus signs must stay as they are.
    for (std::string& name : std::span(row).first(2)) name = table_cell(name);
    text += join(row, "\t") + "\n";
  }
  return text;
}

std::string to_html(const Search& found, std::string_view title) {
  report::Page page = report::fit_page(found.fit, title);
  page.add_heading("Search");
  page.add_paragraph(
      fmt::format("From the seed {}, the starts ended at {:.2f}.{}", found.seed,
                  fmt::join(found.start_log_likelihoods, ", "),
                  found.replicates.empty()
                      ? ""
                      : fmt::format(" The bootstrap has {} replicates.", found.replicates.size())));
  if (!found.trials.empty()) {
    page.add_paragraph("The model is the one of lowest BIC, among these rough fits.");
  }
  page.add_table(model_rows(found));
  return page.html();
}

}  // namespace felsen
