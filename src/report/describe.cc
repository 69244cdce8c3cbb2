#include "src/report/describe.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "src/phylo/alphabet.h"
#include "src/support/strings.h"

namespace felsen::report {
namespace {

std::string data_of(const JointModel& model) {
  constexpr std::size_t kMostModels = 4;
  const std::vector<Partition>& partitions = model.likelihood.partitions();
  std::set<std::string> types;
  std::set<std::string> models;
  for (const Partition& partition : partitions) {
    types.emplace(name_of(partition.patterns.alphabet().type));
    models.insert(partition.model.name());
  }
  return fmt::format(
      "{} tips and {} sites ({}){}, under {}.", model.tree.tip_names().size(), model.site_count(),
      fmt::join(types, ", "),
      partitions.size() > 1 ? fmt::format(" in {} partitions", partitions.size()) : "",
      models.size() > kMostModels ? fmt::format("{} models", models.size())
                                  : join({models.begin(), models.end()}));
}

std::string priors_of(const JointModel& model) {
  constexpr std::size_t kMostPriors = 12;
  std::vector<std::string> each;
  for (const auto& [source, target, distribution] : model.priors) {
    if (each.size() == kMostPriors) {
      each.push_back(fmt::format("and {} more", model.priors.size() - kMostPriors));
      break;
    }
    each.push_back(fmt::format("{} ~ {}({:.3g})",
                               target.count > 1 ? model.table[target.position].name
                                                : entry_names(model, target.position)[target.first],
                               Distribution::names()[distribution.kind],
                               fmt::join(distribution.arguments, ", ")));
  }
  return "Priors: " + join(each, "; ") + ".";
}

}  // namespace

std::string figure(double x, int digits) {
  return std::isfinite(x) ? fmt::format("{:.{}g}", x, digits) : "–";
}

std::vector<std::string> assumptions_of(const JointModel& model) {
  std::vector<std::string> sentences = {data_of(model)};
  if (model.time_model) {
    std::string prior = "no tree prior";
    if (model.has_tree_prior()) {
      const TreePrior& own = model.time_model->completed_tree_prior();
      prior = "the tree prior " + own.model;
      for (const auto& [name, value] : own.constants)
        prior += fmt::format(", {} {:.4g}", name, value);
    }
    sentences.push_back(fmt::format("A {} clock, and {}.", model.time_model->clock_name(), prior));
  }
  if (!model.priors.empty()) sentences.push_back(priors_of(model));
  return sentences;
}

std::vector<std::string> entry_names(const JointModel& model, std::size_t position) {
  const Parameter& parameter = model.parameters.list()[position];
  const std::vector<std::string>& own = model.table[position].entry_names;
  std::vector<std::string> nodes;
  if (model.makes_lengths(position) && parameter.is_list) {
    nodes = model.tree.branch_names();
    nodes.emplace_back("the root");
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < parameter.values.size(); ++i) {
    names.push_back(i < own.size() ? parameter.name + " " + own[i] : parameter.label(i));
    if (nodes.empty()) continue;
    const bool is_height = model.time_tree && position == 0;
    names.back() += ", " + nodes[is_height ? model.time_tree->internal_nodes()[i] : i];
  }
  return names;
}

std::string unit_of(const JointModel& model, std::size_t position) {
  const ParameterTable::Row& row = model.table[position];
  const bool has_years = model.time_tree && model.time_tree->present();
  const std::string unit = has_years ? "year" : "unit of time";
  if (row.role == Role::kClockRate) return " substitutions per site and " + unit;
  if (row.role == Role::kGrowth || row.time_power < 0) return " per " + unit;
  return row.time_power > 0 && row.domain != Domain::kReal && has_years ? " years" : "";
}

}  // namespace felsen::report
