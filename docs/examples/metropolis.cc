// A Metropolis sampler over unrooted topologies and branch lengths. Every topology is equally
// likely beforehand, and each length is exponential. It prints how often each split was visited.
//
// Usage: metropolis ALIGNMENT TREE MODEL STEPS
#include <felsen/felsen.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <random>
#include <set>

namespace {

constexpr double kMeanLength = 0.1;

class Sampler {
 public:
  explicit Sampler(felsen::IncrementalLikelihood state) : state_(std::move(state)) {}

  void step() {
    const double before = state_.log_likelihood();
    const int node = below(state_.root());
    const double log_ratio = uniform() < 0.5 ? scale_length(node) : interchange(node);
    // A tree that rules the data out has the value minus infinity, and is rejected like any other.
    if (std::log(uniform()) < state_.log_likelihood() - before + log_ratio) {
      state_.accept();
    } else {
      state_.reject();
    }
  }

  felsen::Tree tree() const { return state_.tree(); }

 private:
  double uniform() { return std::uniform_real_distribution()(random_); }
  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  // Each move returns the logarithm of its ratio of priors, times Hastings's ratio.

  double scale_length(int node) {
    const double log_factor = uniform() - 0.5;
    const double before = state_.length(node);
    state_.set_length(node, before * std::exp(log_factor));
    return log_factor - (state_.length(node) - before) / kMeanLength;
  }

  /// Across the branch above `node`: one of its children changes places with one of its siblings.
  double interchange(int node) {
    const std::span children = state_.children(node);
    const std::span family = state_.children(state_.parent(node));
    std::vector<int> siblings(family.begin(), family.end());
    std::erase(siblings, node);
    if (children.empty() || siblings.empty()) return 0;
    state_.swap_subtrees(children[below(children.size())], siblings[below(siblings.size())]);
    return 0;
  }

  felsen::IncrementalLikelihood state_;
  std::mt19937_64 random_{1};
};

/// For each internal branch, the tips on the side that lacks the first tip.
std::set<std::string> splits_of(const felsen::Tree& tree) {
  const std::vector<std::string> tips = tree.tip_names();
  std::vector<std::set<std::string>> below(tree.root() + 1);
  std::set<std::string> splits;
  for (const int node : tree.postorder()) {
    if (node == tree.root()) break;
    if (tree.is_tip(node)) below[node] = {tree.labels()[node]};
    below[tree.parents()[node]].insert(below[node].begin(), below[node].end());
    if (tree.is_tip(node)) continue;
    std::string split;
    for (const std::string& tip : tips) {
      if (below[node].contains(tip) != below[node].contains(tips[0])) split += " " + tip;
    }
    splits.insert(split);
  }
  return splits;
}

void run(const char* alignment, const char* tree, const char* model, int steps) {
  constexpr int kThinning = 20;
  Sampler sampler(
      {felsen::read_alignment(alignment), felsen::read_tree(tree), felsen::Model::parse(model)});
  for (int i = 0; i < steps / 4; ++i) sampler.step();
  std::map<std::string, int> visits;
  const int draws = std::max(steps / kThinning, 1);
  for (int draw = 0; draw < draws; ++draw) {
    for (int i = 0; i < kThinning; ++i) sampler.step();
    for (const std::string& split : splits_of(sampler.tree())) ++visits[split];
  }
  std::cout.precision(2);
  for (const auto& [split, count] : visits) {
    std::cout << std::fixed << static_cast<double>(count) / draws << split << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "Usage: metropolis ALIGNMENT TREE MODEL STEPS\n";
    return 2;
  }
  try {
    run(argv[1], argv[2], argv[3], std::stoi(argv[4]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
