#include <libpll/pll.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "tools/bench/peers.h"

namespace felsen::bench {
namespace {

unsigned best_architecture() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return PLL_ATTRIB_ARCH_AVX2;
  return __builtin_cpu_supports("avx") ? PLL_ATTRIB_ARCH_AVX : PLL_ATTRIB_ARCH_SSE;
#else
  return PLL_ATTRIB_ARCH_CPU;
#endif
}

class Libpll {
 public:
  Libpll(const PeerProblem& problem, bool has_tip_patterns, bool scales, bool has_spares = false)
      : tips_(problem.tips),
        joins_(problem.joins),
        scales_(scales),
        model_indices_(problem.category_rates.size()),
        matrix_indices_(problem.matrices),
        lengths_(problem.matrices) {
    const unsigned attributes =
        best_architecture() | (has_tip_patterns ? PLL_ATTRIB_PATTERN_TIP : 0);
    const int buffers = has_spares ? 2 * joins_ : joins_;
    pll_partition_t* made = pll_partition_create(
        tips_, buffers, problem.states, problem.patterns.size(), 1, problem.matrices + 1,
        model_indices_.size(), scales ? buffers : 0, attributes);
    if (!made) throw std::runtime_error("libpll could not make a partition");
    partition_.reset(made, pll_partition_destroy);
    std::iota(matrix_indices_.begin(), matrix_indices_.end(), 0);
    set_model(problem);
    set_data(problem, has_tip_patterns);
  }

  double operator()(const PeerTree& tree, const std::vector<double>& lengths) {
    std::ranges::copy(lengths, lengths_.begin());
    lengths_[lengths.size()] = 0;
    pll_update_prob_matrices(partition_.get(), model_indices_.data(), matrix_indices_.data(),
                             lengths_.data(), lengths.size() + 1);
    return run(tree.joins);
  }

  double operator()(const PeerPath& path) {
    const auto spare = static_cast<unsigned>(lengths_.size());
    if (path.matrix >= 0) {
      pll_update_prob_matrices(partition_.get(), model_indices_.data(), &spare, &path.length, 1);
    }
    std::vector<PeerTree::Join> joins = path.joins;
    for (auto join = joins.begin(); join != joins.end(); ++join) {
      for (int* matrix : {&join->left_matrix, &join->right_matrix}) {
        if (*matrix == path.matrix) *matrix = static_cast<int>(spare);
      }
      for (auto later = join + 1; later != joins.end(); ++later) {
        if (later->left != join->node && later->right != join->node) continue;
        (later->left == join->node ? later->left : later->right) += joins_;
        break;
      }
      join->node += joins_;
    }
    return run(joins);
  }

 private:
  double run(const std::vector<PeerTree::Join>& joins) {
    const auto index = [](int i) { return static_cast<unsigned>(i); };
    operations_.clear();
    for (const auto& [node, left, left_matrix, right, right_matrix] : joins) {
      operations_.push_back({index(node), scaler(node), index(left), index(left_matrix),
                             scaler(left), index(right), index(right_matrix), scaler(right)});
    }
    pll_update_partials(partition_.get(), operations_.data(), operations_.size());
    const int root = joins.back().node;
    return pll_compute_root_loglikelihood(partition_.get(), root, scaler(root),
                                          model_indices_.data(), nullptr);
  }

  int scaler(int node) const {
    return scales_ && node >= tips_ ? node - tips_ : PLL_SCALE_BUFFER_NONE;
  }

  void set_model(const PeerProblem& problem) {
    std::vector<double> exchange_rates;
    for (int i = 0; i < problem.states; ++i) {
      for (int j = i + 1; j < problem.states; ++j) {
        exchange_rates.push_back(problem.rate_matrix[i * problem.states + j] /
                                 problem.frequencies[j]);
      }
    }
    pll_set_frequencies(partition_.get(), 0, problem.frequencies.data());
    pll_set_subst_params(partition_.get(), 0, exchange_rates.data());
    pll_set_category_rates(partition_.get(), problem.category_rates.data());
    pll_set_category_weights(partition_.get(), problem.category_weights.data());
  }

  void set_data(const PeerProblem& problem, bool has_tip_patterns) {
    const std::vector<unsigned> weights(problem.patterns.weights().begin(),
                                        problem.patterns.weights().end());
    pll_set_pattern_weights(partition_.get(), weights.data());
    // Each set of states gets a character, from 1 up.
    const std::vector<std::uint64_t>& sets = problem.state_sets;
    std::array<unsigned, 256> map{};
    if (has_tip_patterns) std::ranges::copy(sets, map.begin() + 1);
    for (int tip = 0; tip < tips_; ++tip) {
      if (!has_tip_patterns) {
        pll_set_tip_clv(partition_.get(), tip, problem.tip_partials(tip).data(), PLL_FALSE);
        continue;
      }
      std::string text;
      for (std::size_t i = 0; i < weights.size(); ++i) {
        text += static_cast<char>(1 + std::ranges::find(sets, problem.state_set(tip, i)) -
                                  sets.begin());
      }
      pll_set_tip_states(partition_.get(), tip, map.data(), text.c_str());
    }
  }

  int tips_;
  int joins_;
  bool scales_;
  std::shared_ptr<pll_partition_t> partition_;
  std::vector<unsigned> model_indices_;
  std::vector<unsigned> matrix_indices_;
  std::vector<double> lengths_;
  std::vector<pll_operation_t> operations_;
};

/// Pairs of whether tips are patterns, and whether it scales.
std::vector<std::pair<bool, bool>> choices_for(const PeerProblem& problem) {
  std::vector<std::pair<bool, bool>> choices = {{false, false}, {false, true}};
  // A tip's pattern is a mask of 32 bits, named by one character.
  if (problem.states <= 32 && problem.state_sets.size() <= 127) {
    choices.insert(choices.begin(), {{true, false}, {true, true}});
  }
  return choices;
}

}  // namespace

std::vector<std::function<Peer()>> libpll_settings(const PeerProblem& problem) {
  std::vector<std::function<Peer()>> settings;
  for (const auto& choice : choices_for(problem)) {
    settings.emplace_back([=, &problem] { return Libpll(problem, choice.first, choice.second); });
  }
  return settings;
}

std::vector<std::function<PathPeer()>> libpll_path_settings(const PeerProblem& problem,
                                                            const PeerTree& tree,
                                                            const std::vector<double>& lengths) {
  std::vector<std::function<PathPeer()>> settings;
  for (const auto& choice : choices_for(problem)) {
    settings.emplace_back([=, &problem] {
      Libpll peer(problem, choice.first, choice.second, true);
      peer(tree, lengths);
      return peer;
    });
  }
  return settings;
}

}  // namespace felsen::bench
