// Estimates how often a base was misread, by Newton's method on exact derivatives.
#include <cmath>
#include <iostream>
#include <random>

#include "felsen/felsen.h"

namespace ad = felsen::ad;

int main() try {
  const felsen::Tree tree = felsen::read_tree("data/tree.nwk");
  const felsen::Model model = felsen::Model::parse("K80{4}+G4{0.5}");
  felsen::Alignment alignment = felsen::simulate(tree, model, {}, 20'000, 1);
  // One base in 25 is drawn anew, so that 3% are wrong.
  std::mt19937 random(1);
  for (felsen::Sequence& sequence : alignment.sequences) {
    for (char& base : sequence.characters) {
      if (random() % 25 == 0) base = "ACGT"[random() % 4];
    }
  }

  const felsen::Likelihood likelihood(alignment, tree, model);
  const ad::Values values = likelihood.parameters(tree).tensors();
  const felsen::Process process = likelihood.process(values).along(values[0]);
  const felsen::Pruning& pruning = likelihood.pruning();
  const ad::Value topology = pruning.topology(tree);

  const auto log_likelihood = [&](const ad::Values& error) {
    const ad::Value read_given_true = where(ad::eye(4) > 0.0, 1.0 - error[0], error[0] / 3.0);
    return pruning.with_partials(matmul(pruning.partials(), read_given_true))
        .log_likelihood(topology, process);
  };

  double rate = 0.01;
  double curvature = 0;
  for (int step = 0; step < 10; ++step) {
    const ad::Duals slopes = ad::jvp(ad::grad(log_likelihood), {rate}, {1.0});
    curvature = slopes.tangents[0].item();
    rate -= slopes.primals[0].item() / curvature;
  }
  const double standard_error = 1 / std::sqrt(-curvature);
  std::cout << "error rate: " << rate << " +- " << standard_error << '\n';
  return std::abs(rate - 0.03) < 3 * standard_error && standard_error < 0.002 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
