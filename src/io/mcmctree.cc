#include "src/io/mcmctree.h"

#include <fmt/format.h>

#include <cmath>

#include "felsen/io.h"

namespace felsen {

std::string mcmctree_block(const Tree& unrooted, std::span<const double> gradient,
                           std::span<const double> hessian) {
  std::string text = fmt::format("\n{}\n\n{}\n\n{}\n\n{}\n\nHessian\n\n",
                                 unrooted.tip_names().size(), to_newick(unrooted),
                                 fmt::join(unrooted.lengths(), " "), fmt::join(gradient, " "));
  for (; !hessian.empty(); hessian = hessian.subspan(gradient.size())) {
    text += fmt::format("{}\n", fmt::join(hessian.first(gradient.size()), " "));
  }
  return text;
}

std::string mcmctree_tree(const Tree& rooted) {
  std::vector<std::string> labels = rooted.labels();
  for (const int parent : rooted.parents()) labels[parent].clear();
  const Tree bare(rooted.parents(), std::vector<double>(rooted.branch_count(), std::nan("")),
                  labels);
  return fmt::format("{} 1\n{}\n", rooted.tip_names().size(), to_newick(bare));
}

}  // namespace felsen
