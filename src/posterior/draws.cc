#include "src/posterior/draws.h"

#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {

Draws::Draws(const Posterior& posterior, const SamplerOptions& options)
    : posterior_(posterior),
      is_variational_(options.method == Method::kAdvi),
      labels_{"posterior", "likelihood", "prior"},
      rows_(options.chains) {
  if (posterior.root_date(posterior.parameters)) labels_.emplace_back("root_date");
  labels_.emplace_back("tree_length");
  first_entry_column_ = labels_.size();
  for (const Parameter& parameter : posterior.parameters.list()) {
    auto& columns = columns_.emplace_back(parameter.values.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (parameter.is_fixed(i)) continue;
      columns[i] = labels_.size();
      labels_.push_back(parameter.label(i));
    }
  }
  labels_.emplace_back(is_variational_ ? "log_ratio" : "divergent");
  if (options.chains * options.draws > limits::kResultEntries / labels_.size()) {
    fail("the draws may take {} numbers, and {} chains of {} draws of {} need more",
         limits::kResultEntries, options.chains, options.draws, labels_.size());
  }
}

std::optional<std::size_t> Draws::column_of(std::size_t position, std::size_t entry) const {
  return columns_[position][entry];
}

void Draws::add(std::size_t chain, const Coordinates& coordinates, const Draw& draw) {
  const auto [at, log_prior, log_jacobian, tree_length] = coordinates.describe(draw.position);
  const double log_posterior = draw.log_density - log_jacobian;
  Row row = {log_posterior, log_posterior - log_prior, log_prior};
  if (const std::optional<double> date = posterior_.root_date(at)) row.push_back(*date);
  row.push_back(tree_length);
  for (const Parameter& parameter : at.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) row.push_back(parameter.values[i]);
    }
  }
  row.push_back(is_variational_ ? draw.log_ratio : static_cast<double>(draw.is_divergent));
  add(chain, std::move(row));
}

std::size_t Draws::total() const {
  std::size_t count = 0;
  for (const std::vector<Row>& rows : rows_) count += rows.size();
  return count;
}

std::vector<std::vector<double>> Draws::column(std::size_t index) const {
  std::vector<std::vector<double>> chains;
  for (const std::vector<Row>& rows : rows_) {
    std::vector<double>& chain = chains.emplace_back();
    for (const Row& row : rows) chain.push_back(row[index]);
  }
  return chains;
}

Parameters Draws::parameters(std::span<const double> row) const {
  Parameters at = posterior_.parameters;
  for (std::size_t position = 0; position < columns_.size(); ++position) {
    for (std::size_t i = 0; i < columns_[position].size(); ++i) {
      if (const auto column = columns_[position][i]) at.list()[position].values[i] = row[*column];
    }
  }
  return at;
}

}  // namespace felsen
