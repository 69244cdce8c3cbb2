#include "tools/bench/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace felsen::bench {
namespace {

Tree with_floor(const Tree& tree) {
  require_lengths(tree);
  std::vector<double> lengths = tree.lengths();
  for (double& length : lengths) length = std::max(length, 1e-6);
  return {tree.parents(), std::move(lengths), tree.labels()};
}

}  // namespace

std::string dna_model(int categories) {
  return "GTR{1.5/4/0.7/0.9/6/1}+FU{0.3/0.2/0.22/0.28}" +
         (categories == 1 ? "" : fmt::format("+G{}{{0.5}}", categories));
}

Workload read_workload(const std::string& alignment_path, const std::string& trees_path,
                       const std::string& model_text) {
  std::vector<Tree> trees;
  TreeReader reader(trees_path);
  while (const std::optional<Tree> tree = reader.next()) trees.push_back(with_floor(*tree));
  const Alignment alignment = read_alignment(alignment_path);
  const Model model = Model::parse(model_text);
  const SitePatterns patterns(alignment, model.alphabet_for(alignment), trees[0].tip_names());
  return {std::filesystem::path(alignment_path).stem(), model, patterns, std::move(trees)};
}

Tree random_tree(int taxa, bool is_ladder, double mean_length) {
  std::mt19937_64 random(taxa);
  std::vector<int> parents(2 * taxa - 2);
  std::vector<int> roots(taxa);
  std::iota(roots.begin(), roots.end(), 0);
  for (int node = taxa; roots.size() > 1; ++node) {
    for (int child = 0; child < 2; ++child) {
      if (!is_ladder) std::swap(roots.back(), roots[random() % roots.size()]);
      parents[roots.back()] = node;
      roots.pop_back();
    }
    roots.push_back(node);
  }
  std::vector<double> lengths(parents.size());
  for (double& length : lengths) {
    length = -mean_length * std::log1p(-static_cast<double>(random() >> 11U) * 0x1p-53);
  }
  std::vector<std::string> labels(parents.size() + 1);
  for (int tip = 0; tip < taxa; ++tip) labels[tip] = fmt::format("t{}", tip);
  return with_floor({std::move(parents), std::move(lengths), std::move(labels)});
}

Workload simulate_workload(const std::string& kind, const Tree& tree, std::size_t sites,
                           const std::string& model_text) {
  const Model model = Model::parse(model_text);
  const Alphabet alphabet = model.alphabet_for({});
  const std::vector<std::string> taxa = tree.tip_names();
  return {fmt::format("{} {} x {}", kind, taxa.size(), sites),
          model,
          SitePatterns(simulate(tree, model, alphabet, sites, 1), alphabet, taxa),
          {tree}};
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "felsen-XXXXXX") {
  if (!mkdtemp(path_.data())) throw std::runtime_error("cannot make a temporary folder");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

ChangingLengths::ChangingLengths(const Tree& tree) : variants_(4, tree.lengths()) {
  for (std::size_t i = 0; i < variants_.size(); ++i) {
    for (double& length : variants_[i]) length *= 1 + 0.01 * static_cast<double>(i);
  }
}

}  // namespace felsen::bench
