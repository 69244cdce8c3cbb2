// The files that PAML's MCMCTree reads.

#include <fmt/format.h>

#include <cmath>

#include "felsen/io.h"
#include "felsen/report.h"
#include "src/analyses/fit/expansion.h"
#include "src/io/tokens.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

std::string mcmctree_expansions(const Fit& fitted, const Monitor& monitor) {
  std::string text;
  for (const auto& [tree, gradient, score_products] : expand_partitions(fitted, monitor)) {
    text += fmt::format("\n{}\n\n{}\n\n{}\n\n{}\n\nHessian\n\n", tree.tip_names().size(),
                        to_newick(tree.with_marks({})), fmt::join(tree.lengths(), " "),
                        fmt::join(gradient, " "));
    for (std::span rows(score_products); !rows.empty(); rows = rows.subspan(gradient.size())) {
      text += fmt::format("{}\n", fmt::join(rows.first(gradient.size()), " "));
    }
  }
  return text;
}

std::string mcmctree_tree(const Tree& rooted, const Warn& warn) {
  derooted(rooted.with_marks({}));
  for (const std::string& name : rooted.tip_names()) {
    if (quoted_if_needed(name) == name) continue;
    tell(warn, "MCMCTree does not read quotes, which names such as {} need", shown(name));
    break;
  }
  std::vector<std::string> labels = rooted.labels();
  for (const int parent : rooted.parents()) labels[parent].clear();
  const Tree bare(rooted.parents(), std::vector<double>(rooted.branch_count(), std::nan("")),
                  labels);
  return fmt::format("{} 1\n{}\n", rooted.tip_names().size(), to_newick(bare));
}

}  // namespace felsen
