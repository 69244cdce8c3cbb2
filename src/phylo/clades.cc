#include "src/phylo/clades.h"

namespace felsen {

std::vector<Clade> clades_of(const Tree& tree) {
  std::vector<Clade> clades(tree.root() + 1);
  for (int tips = 0; const int node : tree.postorder()) {
    const int first = tree.is_tip(node) ? tips++ : clades[tree.children(node)[0]].first;
    clades[node] = {first, tips};
  }
  return clades;
}

std::vector<std::string> tips_in_postorder(const Tree& tree) {
  std::vector<std::string> names;
  for (const int node : tree.postorder()) {
    if (tree.is_tip(node)) names.push_back(tree.labels()[node]);
  }
  return names;
}

}  // namespace felsen
