// Fits a model to each codon position, and then samples a dated tree.
#include <iostream>

#include "felsen/analyses.h"

int main() try {
  const felsen::Alignment alignment = felsen::read_alignment("data/dated.fasta");
  const felsen::Tree tree = felsen::read_tree("data/dated.nwk");
  const auto sites = [&](const char* list) {
    return felsen::parse_columns(list, alignment.length());
  };
  const felsen::Model hky = felsen::Model::parse("HKY");
  const felsen::Likelihood likelihood(felsen::make_partitions(
      alignment, tree.tip_names(),
      {{"first_two", sites("1-.\\3, 2-.\\3"), hky}, {"third", sites("3-.\\3"), hky}}));

  const felsen::Fit fitted = felsen::fit(likelihood, tree);
  std::cout << "kappa of third positions: " << fitted.parameters["third.kappa"][0] << " +- "
            << fitted.standard_errors.value()["third.kappa"][0] << '\n';

  const felsen::Clock clock{"strict", felsen::read_dates("data/dates.csv", tree.tip_names())};
  const felsen::Sample sampled = felsen::sample(likelihood, fitted.tree, {.clock = clock},
                                                {{.chains = 2, .warmup = 200, .draws = 300}});
  const felsen::Summary rate = sampled.summaries.at("clock_rate")[0];
  const felsen::Summary root = sampled.summaries.at("root_date")[0];
  std::cout << "clock rate: " << rate.q025 << " to " << rate.q975 << "\nroot: " << root.q025
            << " to " << root.q975 << '\n';

  // The data were simulated at the rate 0.003.
  return fitted.converged && rate.q025 < 0.003 && rate.q975 > 0.003 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
