// A likelihood of your own, from public pieces: every branch has its own kappa, and each site
// belongs to a slow or a fast class, mixed over the per-site log-likelihoods.
#include <iostream>

#include "felsen/felsen.h"

using felsen::ad::Value;
using felsen::ad::Values;
namespace ad = felsen::ad;

int main() try {
  const felsen::Tree tree = felsen::read_tree("data/tree.nwk");
  const felsen::SitePatterns patterns(felsen::read_alignment("data/dna.fasta"), {},
                                      tree.tip_names());
  const felsen::Pruning pruning(patterns);
  const Value topology = pruning.topology(tree);
  const Value counts = ad::tensor(patterns.weights());
  const Value frequencies = ad::tensor({0.3, 0.2, 0.22, 0.28});
  const Value is_transition = ad::tensor({0, 1, 0, 0, 1, 0});

  const ad::Function model([&](const Values& x) {
    const Value& lengths = x[0];
    const Value& kappas = x[1];
    const Value& slow_share = x[2];
    const auto of_class = [&](const Values& speed) {
      const auto of_branch = [&](const Values& branch) {
        const Value rates =
            felsen::reversible_rate_matrix(pow(branch[1], is_transition), frequencies);
        return Values{felsen::transition_matrices(rates, expand_dims(branch[0] * speed[0], 0))};
      };
      const Value transitions = ad::map(of_branch, {lengths, kappas})[0];
      return Values{
          pruning.pattern_log_likelihoods(topology, {transitions, expand_dims(frequencies, 0)})};
    };
    const Value by_class = ad::map(of_class, {ad::tensor({0.2, 2.0})})[0];
    const Value shares = expand_dims(ad::stack({slow_share, 1.0 - slow_share}), 1);
    return Values{sum(counts * logsumexp(by_class + log(shares), 0))};
  });

  const auto log_likelihood = [&](const Values& x) { return model(x)[0]; };
  const Values at = {ad::tensor(tree.lengths()), ad::full({tree.branch_count()}, 4.0), 0.6};
  const Values results = ad::value_and_grad(log_likelihood)(at);
  std::cout << "log-likelihood " << results[0].item() << "\nslope in the first kappa "
            << results[2].doubles()[0] << "\ncurvature in the share "
            << ad::hvp(log_likelihood, at, {{}, {}, 1.0})[2].item() << '\n';

  const std::string fault = ad::check_gradients(model, at);
  std::cerr << fault;
  return fault.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
