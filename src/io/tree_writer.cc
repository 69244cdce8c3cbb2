#include "src/io/tree_writer.h"

#include <fmt/format.h>

#include <cmath>

#include "felsen/io.h"
#include "src/io/tokens.h"
#include "src/phylo/marks.h"

namespace felsen {
namespace {

/// Only NEXUS needs quotes around these three, and IQ-TREE would take them for part of the name.
std::string newick_word(const std::string& label) {
  std::string rest = label;
  std::erase_if(rest, [](char c) { return c == '-' || c == '/' || c == '|'; });
  return quoted_if_needed(rest) == rest ? label : quoted_if_needed(label);
}

}  // namespace

std::string to_newick(const Tree& tree, std::span<const std::string> notes) {
  // A parenthesis opens before a tip for each ancestor of which it is the first.
  const auto is_first_child = [&](int node) {
    return node != tree.root() && tree.children(tree.parents()[node]).front() == node;
  };
  std::string text;
  for (const int node : tree.postorder()) {
    if (tree.is_tip(node)) {
      if (!text.empty()) text += ',';
      for (int above = node; is_first_child(above); above = tree.parents()[above]) text += '(';
    } else {
      text += ')';
    }
    const std::string& label = tree.labels()[node];
    text += newick_word(label);
    // A label that ends like a mark would be read as one, unless the true one follows.
    const int mark = node < std::ssize(tree.marks()) ? tree.marks()[node] : 0;
    if (mark > 0 || (!tree.is_tip(node) && split_mark(label))) text += fmt::format(" #{}", mark);
    if (!notes.empty() && !notes[node].empty()) text += "[&" + notes[node] + "]";
    if (node != tree.root() && !std::isnan(tree.lengths()[node])) {
      text += fmt::format(":{}", tree.lengths()[node]);
    }
  }
  return text + ';';
}

std::string to_newick(const Tree& tree) { return to_newick(tree, {}); }

std::string nexus_trees_start(const Tree& tree) {
  std::vector<std::string> names;
  std::vector<std::string> numbered;
  for (const std::string& name : tree.tip_names()) {
    names.push_back(quoted_if_needed(name));
    numbered.push_back(fmt::format("{} {}", names.size(), names.back()));
  }
  return fmt::format(
      "#NEXUS\n\nBegin taxa;\n\tDimensions ntax={};\n\tTaxlabels\n\t\t{}\n\t\t;\nEnd;\n\n"
      "Begin trees;\n\tTranslate\n\t\t{}\n\t\t;\n",
      names.size(), fmt::join(names, "\n\t\t"), fmt::join(numbered, ",\n\t\t"));
}

std::string nexus_tree_line(const std::string& name, const Tree& tree, bool is_rooted,
                            std::span<const std::string> notes) {
  std::vector<std::string> numbers(tree.root() + 1);
  for (int node = 0, count = 0; node < tree.root(); ++node) {
    if (tree.is_tip(node)) numbers[node] = std::to_string(++count);
  }
  const Tree numbered(tree.parents(), tree.lengths(), std::move(numbers));
  return fmt::format("tree {} = [&{}] {}\n", quoted_if_needed(name), is_rooted ? 'R' : 'U',
                     to_newick(numbered, notes));
}

}  // namespace felsen
