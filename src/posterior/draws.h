// What the chains drew, as a table for each.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "felsen/inference.h"
#include "src/posterior/coordinates.h"

namespace felsen {

/// The columns are the log posterior, likelihood and prior, without a Jacobian; `root_date` if
/// there are dates; `tree_length`; each free entry; and last, for ADVI the log ratio, else 1 for a
/// divergence.
class Draws {
 public:
  using Row = std::vector<double>;
  static constexpr std::size_t kDensityColumns = 3;

  /// `posterior` must outlive this. Throws `InputError` if the draws would be too many to hold.
  Draws(const Posterior& posterior, const SamplerOptions& options);

  const std::vector<std::string>& labels() const { return labels_; }
  /// The column of an entry, unless it is fixed.
  std::optional<std::size_t> column_of(std::size_t position, std::size_t entry) const;
  std::size_t first_entry_column() const { return first_entry_column_; }

  /// Different chains may be added to at once.
  void add(std::size_t chain, const Coordinates& coordinates, const Draw& draw);
  void add(std::size_t chain, Row row) { rows_[chain].push_back(std::move(row)); }

  std::size_t chain_count() const { return rows_.size(); }
  const std::vector<Row>& rows(std::size_t chain) const { return rows_[chain]; }
  std::size_t total() const;
  /// By chain.
  std::vector<std::vector<double>> column(std::size_t index) const;
  /// The posterior's, with the free entries of `row`.
  Parameters parameters(std::span<const double> row) const;

 private:
  const Posterior& posterior_;
  bool is_variational_;
  std::vector<std::string> labels_;
  std::size_t first_entry_column_;
  std::vector<std::vector<std::optional<std::size_t>>> columns_;
  std::vector<std::vector<Row>> rows_;
};

}  // namespace felsen
