#include "src/analyses/fit/standard_errors.h"

#include <Eigen/Eigenvalues>
#include <Eigen/SparseCore>
#include <cmath>

#include "felsen/ad/ops.h"
#include "felsen/ad/transforms.h"
#include "src/analyses/fit/smooth_pieces.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/analyses/posterior/evaluation.h"

#include "src/support/cancellation.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Against a diagonal of ones, a smaller eigenvalue is rounding, or what the optimiser left undone.
constexpr double kFlatEigenvalue = 1e-6;
/// A smaller curvature would give an error of thirty times one plus the value.
constexpr double kFlatCurvature = 1e-3;
/// A quantity is not identifiable if a larger share of its squared gradient is in flat directions.
constexpr double kFlatShare = 1e-5;

enum class Status : std::uint8_t { kEstimated, kAtBound, kNotIdentifiable };

struct Spread {
  Status status;
  double variance;
};

Matrix as_matrix(const ad::Value& x) {
  return Eigen::Map<const Matrix>(x.doubles().data(), x.shape()[0], x.shape()[1]);
}

/// Of the log-likelihood plus the log prior, in the free entries.
Matrix hessian_of(const JointModel& model, const Parameters& at) {
  if (model.time_model) {
    return as_matrix(hessian_at(at, [&](const ad::Values& values) {
      return model.log_likelihood(values) + model.log_prior(values);
    }));
  }
  const LabelledMatrix own =
      model.likelihood.evaluate(model.topology, at, {.hessian = true}).hessian;
  Matrix hessian =
      Eigen::Map<const Matrix>(own.entries.data(), std::ssize(own.labels), std::ssize(own.labels));
  if (model.has_priors())
    hessian += as_matrix(hessian_at(at, std::bind_front(&JointModel::log_prior, &model)));
  return hessian;
}

/// By the delta method, for each free entry.
std::vector<Spread> spreads_of_entries(const Coordinates& coordinates,
                                       std::vector<std::string>& notes) {
  const JointModel& model = coordinates.model();
  const std::vector<double>& x = coordinates.start();
  const Eigen::Index size = std::ssize(x);
  std::vector<double> slopes(size);
  coordinates.log_density()(x, slopes);

  // The Hessian is taken in the parameters, and carried over. On a kink the slope is not zero, and
  // would bring in the coordinates' own curvature.
  const Matrix hessian = hessian_of(model, coordinates.parameters(x));
  const Matrix jacobian = as_matrix(
      ad::jacobian([&](const ad::Values& y) { return ad::Values{coordinates.free_entries(y[0])}; },
                   {ad::tensor(x)})[0][0]);
  const Eigen::SparseMatrix<double> sparse = jacobian.sparseView();
  Matrix information = -(sparse.transpose() * hessian) * sparse;

  // One that touches its bound with no slope stays in, since it may be what another is tied to.
  std::vector<Eigen::Index> moving;
  std::vector<Eigen::Index> inside;
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(size);
  for (Eigen::Index i = 0; i < size; ++i) {
    const auto [low, high] = coordinates.axes()[i].link.bounds();
    const double margin = 1e-12 * std::abs(x[i]) + 1e-13;
    const bool is_inside = x[i] > low + margin && x[i] < high - margin;
    const double curvature = information(i, i);
    if (!is_inside && !(curvature > 0 && std::abs(slopes[i]) < 1e-3 * std::sqrt(curvature))) {
      continue;
    }
    if (is_inside) inside.push_back(i);
    moving.push_back(i);
    if (curvature * std::pow(1 + std::abs(x[i]), 2) > kFlatCurvature) {
      scales[i] = 1 / std::sqrt(curvature);
    } else {
      information.row(i).setZero();
      information.col(i).setZero();
    }
  }
  std::vector<Spread> spreads(jacobian.rows(), {Status::kAtBound, 0});
  if (moving.empty()) return spreads;
  const Matrix scaled = scales.asDiagonal() * information * scales.asDiagonal();
  const auto solved = std::make_shared<Eigen::SelfAdjointEigenSolver<Matrix>>();
  run_cancellably([solved, own = Matrix(scaled(moving, moving))] { solved->compute(own); });
  const Eigen::SelfAdjointEigenSolver<Matrix>& solver = *solved;
  if (solver.eigenvalues()[0] < -1e3 * kFlatEigenvalue) {
    notes.emplace_back(
        "The Hessian is not negative definite, so this may be no maximum; try another start.");
  }
  const Matrix gradients = (jacobian * scales.asDiagonal()).eval()(Eigen::all, moving);
  const Matrix squares =
      (Eigen::SparseMatrix<double>(gradients.sparseView()) * solver.eigenvectors()).cwiseAbs2();
  const auto is_curved = solver.eigenvalues().array() > kFlatEigenvalue;
  const Eigen::VectorXd variances =
      squares * is_curved.select(solver.eigenvalues().cwiseInverse(), 0);
  const Eigen::VectorXd flat = squares * (!is_curved).cast<double>().matrix();
  for (Eigen::Index row = 0; row < jacobian.rows(); ++row) {
    if (!(flat[row] <= kFlatShare * squares.row(row).sum())) {
      spreads[row].status = Status::kNotIdentifiable;
    } else if (!jacobian(row, inside).isZero(0)) {
      spreads[row] = {Status::kEstimated, variances[row]};
    }
  }
  return spreads;
}

/// The edge of a piece holds a height as a bound does. It is empty if nothing is free.
std::vector<Spread> spreads_within_pieces(JointModel model, bool counts_kinks,
                                          std::vector<std::string>& notes) {
  if (model.has_tree_prior()) confine_to_pieces(model, counts_kinks);
  const Coordinates coordinates(model, Purpose::kCurvature);
  if (coordinates.axes().empty()) return {};
  return spreads_of_entries(coordinates, notes);
}

}  // namespace

StandardErrors standard_errors(const JointModel& model) {
  // Kinks are mild beside the likelihood's curvature, and are ignored unless they hold the mode.
  StandardErrors errors;
  std::vector<Spread> spreads = spreads_within_pieces(model, false, errors.notes);
  if (model.has_rough_tree_prior() &&
      std::ranges::count(spreads, Status::kNotIdentifiable, &Spread::status) > 0) {
    errors.notes.clear();
    spreads = spreads_within_pieces(model, true, errors.notes);
  }
  std::vector<std::string> at_bound;
  std::vector<std::string> not_identifiable;
  std::size_t place = 0;
  for (Parameter parameter : model.parameters.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      parameter.values[i] = std::nan("");
      if (parameter.is_fixed(i)) continue;
      const Spread spread = spreads.empty() ? Spread{Status::kAtBound, 0} : spreads[place++];
      if (spread.status == Status::kEstimated) {
        parameter.values[i] = std::sqrt(spread.variance);
        continue;
      }
      (spread.status == Status::kAtBound ? at_bound : not_identifiable)
          .push_back(parameter.label(i));
    }
    if (parameter.is_free()) errors.values.list().push_back(std::move(parameter));
  }

  const std::span<const int> sides = model.tree.children(model.tree.root());
  const Parameter& lengths = model.parameters.list()[0];
  const auto is_unknown = [&](int branch) {
    return std::ranges::count(not_identifiable, lengths.label(branch)) > 0;
  };
  if (!model.time_model && sides.size() == 2 && std::ranges::all_of(sides, is_unknown)) {
    errors.notes.push_back(
        fmt::format("{} and [{}] meet at the root, and the likelihood depends only "
                    "on their sum.",
                    lengths.label(sides[0]), sides[1]));
  }
  if (!not_identifiable.empty()) {
    errors.notes.push_back(
        "Not identifiable, so without a standard error: " + shown_list(not_identifiable) + ".");
  }
  if (!at_bound.empty()) {
    errors.notes.push_back("At a bound, so without a standard error: " + shown_list(at_bound) +
                           ". The others are conditional on that.");
  }
  return errors;
}

}  // namespace felsen
