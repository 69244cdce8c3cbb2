// Support as the labels of a tree's inner nodes.
#include <cmath>

#include "felsen/branch_support.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

struct Measure {
  const std::vector<double>& values;
  double scale;
};

/// A branch that has only some of the measures leaves the others' places empty.
Tree with_labels(const Tree& tree, std::initializer_list<Measure> measures) {
  std::vector<std::string> labels = tree.labels();
  for (int node = 0; node < tree.root(); ++node) {
    if (tree.is_tip(node)) continue;
    std::string label;
    for (const auto& [values, scale] : measures) {
      if (values.empty()) continue;
      if (std::ssize(values) != tree.branch_count()) fail("the support is for another tree");
      const double rounded = std::round(1000 * values[node]) * scale / 1000;
      label += std::isnan(rounded) ? "/" : fmt::format("/{:g}", rounded);
    }
    labels[node] = label.find_first_not_of('/') == std::string::npos ? "" : label.substr(1);
  }
  return Tree(tree.parents(), tree.lengths(), std::move(labels), tree.name())
      .with_marks(tree.marks());
}

}  // namespace

Tree BranchSupport::labelled(const Tree& tree) const {
  return with_labels(tree, {{sh_alrt, 100}, {abayes, 1}, {bootstrap, 100}});
}

Tree BranchSupport::labelled_by_transfer(const Tree& tree) const {
  return with_labels(tree, {{transfer, 1}});
}

}  // namespace felsen
