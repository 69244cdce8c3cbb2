#include "test/support/problems.h"

#include <algorithm>
#include <fstream>
#include <numeric>

namespace felsen::testing {
namespace {

std::vector<std::string> tip_labels(int tips, std::size_t nodes) {
  std::vector<std::string> labels(nodes);
  for (int tip = 0; tip < tips; ++tip) labels[tip] = "t" + std::to_string(tip);
  return labels;
}

}  // namespace

double uniform(Random& random, double low, double high) {
  return low + (high - low) * static_cast<double>(random() >> 11U) * 0x1p-53;
}

Tree random_tree(Random& random, int tips, int least, int most) {
  std::vector<int> parents(tips);
  std::vector<int> roots(tips);
  std::iota(roots.begin(), roots.end(), 0);
  while (roots.size() > 1) {
    const int node = static_cast<int>(parents.size());
    for (auto left = least + random() % (most - least + 1); left > 0 && !roots.empty(); --left) {
      std::swap(roots.back(), roots[random() % roots.size()]);
      parents[roots.back()] = node;
      roots.pop_back();
    }
    parents.push_back(0);
    roots.push_back(node);
  }
  parents.pop_back();
  std::vector<double> lengths(parents.size());
  for (double& length : lengths) length = uniform(random, 0.01, 0.4);
  return {parents, lengths, tip_labels(tips, parents.size() + 1)};
}

Tree ladder(int tips, double length) {
  std::vector<int> parents(2 * tips - 2);
  for (int tip = 0; tip < tips; ++tip) parents[tip] = tips + std::max(tip - 1, 0);
  std::iota(parents.begin() + tips, parents.end(), tips + 1);
  return {parents, std::vector<double>(parents.size(), length),
          tip_labels(tips, parents.size() + 1)};
}

Alignment random_alignment(Random& random, const Tree& tree, std::size_t sites,
                           std::string_view letters) {
  Alignment alignment;
  for (const std::string& name : tree.tip_names()) {
    std::string characters(sites, ' ');
    for (char& c : characters) c = letters[random() % letters.size()];
    alignment.sequences.push_back({name, characters});
  }
  return alignment;
}

Alignment simulated(const Tree& tree, const std::string& model, std::size_t sites,
                    std::uint64_t seed) {
  const Model parsed = Model::parse(model);
  return simulate(tree, parsed, parsed.alphabet_for({}), sites, seed);
}

Evaluation evaluate(const Alignment& alignment, const Tree& tree, const std::string& model,
                    const Request& request, const EngineOptions& options) {
  const Likelihood likelihood(alignment, tree, Model::parse(model), options);
  return likelihood.evaluate(likelihood.topology(tree), likelihood.parameters(tree), request);
}

std::uint64_t state_set(const SitePatterns& patterns, std::size_t taxon, std::size_t pattern) {
  std::uint64_t set = 0;
  for (int state = 0; const double partial : patterns.partials(taxon, pattern)) {
    set |= static_cast<std::uint64_t>(partial) << state++;
  }
  return set;
}

std::filesystem::path write_file(const std::string& name, std::string_view content) {
  const std::filesystem::path path = std::filesystem::path(::testing::TempDir()) / name;
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

}  // namespace felsen::testing
