#include "tools/bench/libpll.h"

#include <dlfcn.h>
#include <libpll/pll.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace felsen::bench {

/// The two versions agree on these, but for the size of the masks in a map of states.
struct LibpllBuild::Functions {
  explicit Functions(const std::string& path) : library(dlopen(path.c_str(), RTLD_LAZY)) {
    if (!library) throw std::runtime_error(dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    if (void* found = dlsym(library, name)) return reinterpret_cast<Function*>(found);
    throw std::runtime_error(dlerror());
  }

  /// Null before version 2. Its last argument says whether to find the repeats anew.
  auto update_with_repeats() const {
    return reinterpret_cast<void (*)(pll_partition_t*, const pll_operation_t*, unsigned, unsigned)>(
        dlsym(library, "pll_update_partials_rep"));
  }

  void* library;
};

#define FELSEN_PLL(name) functions_->find<decltype(name)>(#name)

namespace {

constexpr unsigned kSiteRepeats = 1U << 10U;

struct Setting {
  /// How tips and partials are held: zero, `PLL_ATTRIB_PATTERN_TIP` or `kSiteRepeats`.
  unsigned storage;
  bool scales;
  /// Whether the root's two branches are taken as one, which saves its partials.
  bool ends_on_edge;
};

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
  Libpll(const LibpllBuild& build, const PeerProblem& problem, Setting setting,
         bool has_spares = false)
      : functions_(build.functions),
        tips_(problem.tips),
        joins_(problem.joins),
        scales_(setting.scales),
        ends_on_edge_(setting.ends_on_edge),
        model_indices_(problem.category_rates.size()),
        matrix_indices_(problem.matrices),
        lengths_(problem.matrices + 1) {
    const int buffers = has_spares ? 2 * joins_ : joins_;
    pll_partition_t* made = FELSEN_PLL(pll_partition_create)(
        tips_, buffers, problem.states, problem.patterns.size(), 1, problem.matrices + 2,
        model_indices_.size(), scales_ ? buffers : 0, best_architecture() | setting.storage);
    if (!made) throw std::runtime_error("libpll could not make a partition");
    partition_.reset(made, FELSEN_PLL(pll_partition_destroy));
    std::iota(matrix_indices_.begin(), matrix_indices_.end(), 0);
    set_model(problem);
    set_data(problem, setting.storage != 0);
  }

  double operator()(const PeerTree& tree, const std::vector<double>& lengths) {
    std::ranges::copy(lengths, lengths_.begin());
    lengths_[lengths.size()] = 0;
    update_matrices_(partition_.get(), model_indices_.data(), matrix_indices_.data(),
                     lengths_.data(), lengths.size() + 1);
    return run(tree.joins);
  }

  double operator()(const PeerPath& path) {
    const auto spare = static_cast<unsigned>(matrix_indices_.size());
    if (path.matrix >= 0) {
      lengths_[spare] = path.length;
      update_matrices_(partition_.get(), model_indices_.data(), &spare, &path.length, 1);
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
    if (ends_on_edge_) operations_.pop_back();
    if (update_with_repeats_) {
      update_with_repeats_(partition_.get(), operations_.data(), operations_.size(),
                           joins == last_joins_ ? 0 : 1);
      last_joins_ = joins;
    } else {
      update_(partition_.get(), operations_.data(), operations_.size());
    }
    if (ends_on_edge_) return across(joins.back());
    const int root = joins.back().node;
    return at_root_(partition_.get(), root, scaler(root), model_indices_.data(), nullptr);
  }

  double across(const PeerTree::Join& root) {
    const auto edge = static_cast<unsigned>(lengths_.size());
    const double length = lengths_[root.left_matrix] + lengths_[root.right_matrix];
    if (std::exchange(edge_length_, length) != length) {
      update_matrices_(partition_.get(), model_indices_.data(), &edge, &length, 1);
    }
    return on_edge_(partition_.get(), root.left, scaler(root.left), root.right, scaler(root.right),
                    edge, model_indices_.data(), nullptr);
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
    FELSEN_PLL(pll_set_frequencies)(partition_.get(), 0, problem.frequencies.data());
    FELSEN_PLL(pll_set_subst_params)(partition_.get(), 0, exchange_rates.data());
    FELSEN_PLL(pll_set_category_rates)(partition_.get(), problem.category_rates.data());
    FELSEN_PLL(pll_set_category_weights)(partition_.get(), problem.category_weights.data());
  }

  void set_data(const PeerProblem& problem, bool has_characters) {
    const std::vector<unsigned> weights(problem.patterns.weights().begin(),
                                        problem.patterns.weights().end());
    FELSEN_PLL(pll_set_pattern_weights)(partition_.get(), weights.data());
    // Each set of states gets a character, from 1 up.
    const std::vector<std::uint64_t>& sets = problem.state_sets;
    std::array<unsigned, 256> map{};
    std::array<std::uint64_t, 256> wide_map{};
    if (has_characters) {
      std::ranges::copy(sets, map.begin() + 1);
      std::ranges::copy(sets, wide_map.begin() + 1);
    }
    const auto* own_map =
        update_with_repeats_ ? reinterpret_cast<const unsigned*>(wide_map.data()) : map.data();
    for (int tip = 0; tip < tips_; ++tip) {
      if (!has_characters) {
        FELSEN_PLL(pll_set_tip_clv)(partition_.get(), tip, problem.tip_partials(tip).data(),
                                    PLL_FALSE);
        continue;
      }
      std::string text;
      for (std::size_t i = 0; i < weights.size(); ++i) {
        text += static_cast<char>(1 + std::ranges::find(sets, problem.state_set(tip, i)) -
                                  sets.begin());
      }
      FELSEN_PLL(pll_set_tip_states)(partition_.get(), tip, own_map, text.c_str());
    }
  }

  std::shared_ptr<const LibpllBuild::Functions> functions_;
  decltype(&pll_update_prob_matrices) update_matrices_ = FELSEN_PLL(pll_update_prob_matrices);
  decltype(&pll_update_partials) update_ = FELSEN_PLL(pll_update_partials);
  decltype(functions_->update_with_repeats()) update_with_repeats_ =
      functions_->update_with_repeats();
  decltype(&pll_compute_root_loglikelihood) at_root_ = FELSEN_PLL(pll_compute_root_loglikelihood);
  decltype(&pll_compute_edge_loglikelihood) on_edge_ = FELSEN_PLL(pll_compute_edge_loglikelihood);
  int tips_;
  int joins_;
  bool scales_;
  bool ends_on_edge_;
  std::shared_ptr<pll_partition_t> partition_;
  std::vector<unsigned> model_indices_;
  std::vector<unsigned> matrix_indices_;
  /// The last is that of the spare matrix. The edge across the root has the matrix after that.
  std::vector<double> lengths_;
  double edge_length_ = -1;
  std::vector<pll_operation_t> operations_;
  std::vector<PeerTree::Join> last_joins_;
};

std::vector<Setting> settings_for(const PeerProblem& problem, bool has_repeats) {
  std::vector<unsigned> storages = {0};
  // A set of states is a mask, named by one character.
  if (problem.state_sets.size() <= 127) {
    if (problem.states <= 32) storages.push_back(PLL_ATTRIB_PATTERN_TIP);
    if (has_repeats) storages.push_back(kSiteRepeats);
  }
  std::vector<Setting> settings;
  for (const unsigned storage : storages) {
    for (const bool on_edge : {false, true}) {
      if (on_edge && problem.joins < 2) continue;  // An edge needs one end that is no tip.
      settings.insert(settings.begin(), {{storage, false, on_edge}, {storage, true, on_edge}});
    }
  }
  return settings;
}

}  // namespace

LibpllBuild::LibpllBuild(const std::string& path)
    : functions(std::make_shared<const Functions>(path)) {}

bool LibpllBuild::has_repeats() const { return functions->update_with_repeats() != nullptr; }

std::vector<std::function<Peer()>> LibpllBuild::settings(const PeerProblem& problem) const {
  std::vector<std::function<Peer()>> all;
  for (const Setting setting : settings_for(problem, has_repeats())) {
    all.emplace_back([=, this, &problem] { return Libpll(*this, problem, setting); });
  }
  return all;
}

std::vector<PathPeer> LibpllBuild::path_peers(const PeerProblem& problem, const PeerTree& tree,
                                              const std::vector<double>& lengths) const {
  std::vector<PathPeer> all;
  for (const Setting setting : settings_for(problem, false)) {
    Libpll peer(*this, problem, setting, true);
    peer(tree, lengths);
    all.emplace_back(std::move(peer));
  }
  return all;
}

}  // namespace felsen::bench
