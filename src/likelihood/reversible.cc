#include "src/likelihood/reversible.h"

#include <Eigen/Eigenvalues>

#include "src/likelihood/whole_likelihood.h"
#include "src/support/random.h"

namespace felsen {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A state that never occurs still needs a frequency to divide by.
constexpr double kLeastFrequency = 1e-8;

/// From a list that may have one entry, of this size, for all classes.
template <class T>
std::span<const T> of_class(std::span<const T> list, std::size_t number, std::size_t size = 1) {
  return list.subspan(number * size % list.size(), size);
}

Eigen::VectorXd frequencies_of(const SubstitutionProcess& process, std::size_t number) {
  const std::int64_t states = process.frequencies.shape()[process.frequencies.rank() - 1];
  return Eigen::VectorXd::Map(of_class(process.frequencies.doubles(), number, states).data(),
                              states);
}

Matrix flows_of(const SubstitutionProcess& process, std::size_t number) {
  const Eigen::VectorXd shares = frequencies_of(process, number);
  const Eigen::Index states = shares.size();
  const std::span rates = of_class(process.rate_matrices.doubles(),
                                   of_class(process.matrix.integers(), number)[0], states * states);
  Matrix flows = shares.asDiagonal() * Matrix::Map(rates.data(), states, states);
  flows.diagonal().setZero();
  return flows;
}

kernels::DraftCategory decompose(const SubstitutionProcess& process, std::size_t number,
                                 std::size_t rows) {
  const Matrix flows = flows_of(process, number);
  Eigen::MatrixXd symmetric = (flows + flows.transpose()) / 2;
  symmetric.diagonal() = -symmetric.rowwise().sum();
  const Eigen::VectorXd roots =
      frequencies_of(process, number).cwiseMax(kLeastFrequency).cwiseSqrt();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      symmetric.cwiseQuotient(roots * roots.transpose()));

  kernels::DraftCategory category{std::vector<float>(rows * rows), std::vector<float>(rows * rows),
                                  std::vector<float>(rows), std::vector<float>(rows),
                                  static_cast<float>(process.weights.doubles()[number])};
  const double rate = of_class(process.rates.doubles(), number)[0];
  for (Eigen::Index i = 0; i < roots.size(); ++i) {
    category.frequencies[i] = static_cast<float>(roots[i] * roots[i]);
    // The eigenvalues ascend, and the last is zero.
    for (Eigen::Index k = 0; k + 1 < roots.size(); ++k) {
      category.decays[k] = static_cast<float>(-solver.eigenvalues()[k] * rate);
      category.transform[k * rows + i] = static_cast<float>(solver.eigenvectors()(i, k) * roots[i]);
      category.inverse[i * rows + k] = static_cast<float>(solver.eigenvectors()(i, k) / roots[i]);
    }
  }
  return category;
}

}  // namespace

bool is_reversible(const Likelihood& likelihood) {
  // Default values may be reversible where others are not.
  Parameters uneven = likelihood.model_parameters();
  Random random{0};
  for (Parameter& parameter : uneven.list()) {
    if (!parameter.is_list) continue;
    for (double& value : parameter.values) value *= 1 - random.uniform() / 1000;
  }
  for (const SubstitutionProcess& process : WholeLikelihood::of(likelihood)->processes_at(uneven)) {
    for (std::size_t i = 0; i < process.weights.doubles().size(); ++i) {
      const Matrix flows = flows_of(process, i);
      if (!flows.isApprox(flows.transpose(), 1e-8)) return false;
    }
  }
  return true;
}

std::vector<kernels::DraftCategory> reversible_categories(const SubstitutionProcess& process,
                                                          std::size_t rows) {
  std::vector<kernels::DraftCategory> all;
  for (std::size_t i = 0; i < process.weights.doubles().size(); ++i) {
    if (process.weights.doubles()[i] > 0) all.push_back(decompose(process, i, rows));
  }
  return all;
}

}  // namespace felsen
