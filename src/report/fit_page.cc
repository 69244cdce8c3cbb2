// The HTML page of a fit.
#include <fmt/core.h>

#include <cmath>

#include "felsen/report.h"
#include "src/phylo/lengths.h"
#include "src/report/figures.h"
#include "src/report/node_dates.h"
#include "src/report/page_parts.h"
#include "src/report/selection.h"
#include "src/support/strings.h"

namespace felsen {
namespace report {
namespace {

/// In the order of the tree's labels.
std::string measures_in(const BranchSupport& support) {
  std::vector<std::string> names;
  if (!support.sh_alrt.empty()) names = {"SH-aLRT in percent", "aBayes"};
  if (!support.bootstrap.empty()) names.emplace_back("the bootstrap in percent");
  return join(names, " / ");
}

}  // namespace

Page fit_page(const Fit& fitted, std::string_view title) {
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
  add_selection(page, fitted);
  if (model.time_tree)
    add_population(page, model, first.back(), 1, [&](std::size_t) { return model.parameters; });
  add_root_to_tip(page, model, fitted.root_to_tip, model.tree.tip_names());
  if (const std::string measures = measures_in(fitted.support); !measures.empty()) {
    page.add_heading("Tree");
    page.add_paragraph("Branches show " + measures + ".");
    page.add_figure(tree_figure(fitted.tree, depths_of(fitted.tree, fitted.tree.lengths()), {},
                                kLengthUnit, true));
  } else {
    add_tree(page, model, model.parameters,
             fitted.standard_errors ? height_intervals(fitted) : std::vector<Interval>(),
             "Bars reach 1.96 standard errors each way.");
  }
  return page;
}

}  // namespace report

std::string to_html(const Fit& fitted, std::string_view title) {
  return report::fit_page(fitted, title).html();
}

}  // namespace felsen
