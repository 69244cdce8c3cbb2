// Trees, and a job's likelihood on them.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "felsen/io.h"
#include "felsen/job.h"
#include "python/native/bindings.h"

namespace felsen::python {
namespace {

using TreeState =
    std::tuple<std::vector<int>, std::vector<double>, std::vector<std::string>, std::vector<int>>;
using Named = std::map<std::string, Array<double>>;

void construct(Tree* place, const std::vector<int>& parents, const std::vector<double>& lengths,
               const std::vector<std::string>& labels, const std::vector<int>& marks) {
  new (place) Tree(Tree(parents, lengths, labels).with_marks(marks));
}

std::vector<Tree> all_of(TreeReader reader) {
  std::vector<Tree> trees;
  while (std::optional<Tree> tree = reader.next()) trees.push_back(*std::move(tree));
  return trees;
}

nb::tuple read_trees(const std::string& source, bool is_text) {
  Warnings warnings;
  return warnings.with(without_gil([&] {
    return all_of(is_text ? TreeReader::from_text(source, "the tree", warnings.warn())
                          : TreeReader(source, warnings.warn()));
  }));
}

/// `given` with the names and marks of `read`, which is the same tree after Newick and the job.
Tree as_read(const Tree& given, const Tree& read) {
  std::vector<std::string> labels(given.root() + 1);
  std::vector<int> marks(read.marks().size());
  for (std::size_t i = 0; const int node : given.postorder()) {
    labels[node] = read.labels()[i];
    if (i < marks.size()) marks[node] = read.marks()[i];
    ++i;
  }
  return Tree(given.parents(), given.lengths(), labels).with_marks(marks);
}

/// `tree` is the job's own, if its nodes are not to be numbered as Newick has them.
nb::tuple load(const std::string& job, const std::filesystem::path& folder,
               const std::optional<Tree>& tree) {
  Warnings warnings;
  return warnings.with(without_gil([&] {
    const JobModel model = load_job(job, folder, warnings.warn());
    const Posterior posterior(model.likelihood, tree ? as_read(*tree, model.tree) : model.tree,
                              model.options);
    try {
      if (model.options.clock) posterior.evaluate({}, false, warnings.warn());
    } catch (const InputError& error) {
      warnings.warn()(std::string("give heights of your own: ") + error.what());
    }
    return posterior;
  }));
}

/// Newick takes a space and an underscore for the same, and a tip's mark may be in its name.
Tree with_names_of(const std::vector<std::string>& taxa, const Tree& tree) {
  const auto loosened = [](std::string name) {
    std::ranges::replace(name, ' ', '_');
    return name;
  };
  Alignment named;
  std::map<std::string, std::string> by_name;
  for (const std::string& taxon : taxa) {
    named.sequences.push_back({taxon});
    by_name[taxon] = taxon;
    by_name.emplace(loosened(taxon), taxon);
  }
  const Tree marked = with_marks_from_names(tree, named);
  std::vector<std::string> labels = marked.labels();
  for (std::string& label : labels) {
    if (!by_name.contains(label) && !by_name.contains(loosened(label))) continue;
    label = by_name.at(by_name.contains(label) ? label : loosened(label));
  }
  return Tree(marked.parents(), marked.lengths(), labels).with_marks(marked.marks());
}

nb::tuple prepare(const Posterior& posterior, const Tree& given) {
  const Likelihood& likelihood = posterior.likelihood();
  const Tree tree = with_names_of(likelihood.partitions()[0].patterns.taxa(), given);
  Warnings warnings;
  return warnings.with(PreparedTree{tree, likelihood.topology(tree, warnings.warn()), likelihood});
}

bool owns(const Posterior& posterior, const PreparedTree& tree) {
  return &posterior.likelihood().partitions() == &tree.owner.partitions();
}

Parameters with_values(Parameters parameters, const Named& values) {
  for (const auto& [name, array] : values)
    parameters[name].assign(array.data(), array.data() + array.size());
  return parameters;
}

nb::dict outputs_of(const Evaluation& result, const Request& request,
                    const Likelihood& likelihood) {
  nb::dict named;
  named["value"] = result.log_likelihood;
  if (request.gradient) named["gradient"] = to_dict(result.gradient);
  if (request.direction) named["hvp"] = to_dict(result.hvp);
  if (request.hessian) {
    const std::size_t size = result.hessian.labels.size();
    named["labels"] = to_texts(result.hessian.labels);
    named["hessian"] = to_array(result.hessian.entries, {size, size});
  }
  if (request.site_log_likelihoods) {
    std::vector<double> each;
    for (const SitePlace& place : likelihood.sites())
      each.push_back(result.sites[place.partition].log_likelihoods[place.site]);
    named["sites"] = to_array(each);
  }
  return named;
}

/// Each tree is at its own lengths, unless `values` has them. Under a clock there is just the
/// posterior's own.
nb::list evaluate(const Posterior& posterior, const std::vector<const PreparedTree*>& trees,
                  const std::vector<Named>& values, const std::string& output,
                  const Named& direction) {
  Request request{.gradient = output == "gradient",
                  .hessian = output == "hessian",
                  .site_log_likelihoods = output == "sites"};
  if (output == "hvp") request.direction.emplace();
  for (const auto& [name, array] : direction) {
    request.direction.value().list().push_back({name, {array.data(), array.data() + array.size()}});
  }
  const auto compute = [&] {
    if (posterior.parameters().find("heights")) {
      return std::vector<Evaluation>{
          posterior.at(with_values(posterior.parameters(), values.at(0))).evaluate(request)};
    }
    std::vector<Topology> topologies;
    std::vector<Parameters> parameters;
    for (const PreparedTree* tree : trees) {
      Parameters own = posterior.parameters();
      own.list()[0].values = tree->tree.lengths();
      if (!own.list()[0].fixed.empty()) own.list()[0].fixed.resize(tree->tree.branch_count());
      parameters.push_back(with_values(std::move(own), values.at(topologies.size())));
      topologies.push_back(tree->topology);
    }
    if (trees.size() > 1) return posterior.likelihood().evaluate(topologies, parameters, request);
    return std::vector{posterior.likelihood().evaluate(topologies.at(0), parameters[0], request)};
  };
  std::vector<Evaluation> results;
  // A short call would be slowed by another thread.
  if (request.hessian || trees.size() > 1) {
    run_interruptibly({}, [&](const Monitor& monitor) {
      unless_cancelled(monitor, [&] { results = compute(); });
    });
  } else {
    results = without_gil(compute);
  }
  nb::list each;
  for (const Evaluation& result : results) {
    if (!result.error.empty())
      throw InputError("tree " + std::to_string(each.size()) + ": " + result.error);
    each.append(outputs_of(result, request, posterior.likelihood()));
  }
  return each;
}

nb::tuple patterns_of(const Posterior& posterior, std::size_t partition) {
  const SitePatterns& patterns = posterior.likelihood().pruning(partition).patterns();
  return nb::make_tuple(to_texts(patterns.taxa()), to_texts(patterns.alphabet().states()),
                        to_array(patterns.weights()), to_array(patterns.pattern_of_site()));
}

nb::object partials_of(const Posterior& posterior, std::size_t partition) {
  const SitePatterns& patterns = posterior.likelihood().pruning(partition).patterns();
  std::vector<double> all;
  for (std::size_t taxon = 0; taxon < patterns.taxa().size(); ++taxon) {
    for (std::size_t pattern = 0; pattern < patterns.size(); ++pattern) {
      std::ranges::copy(patterns.partials(taxon, pattern), std::back_inserter(all));
    }
  }
  return to_array(std::move(all), {patterns.taxa().size(), patterns.size(),
                                   static_cast<std::size_t>(patterns.state_count())});
}

}  // namespace

void bind_trees(nb::module_& module) {
  nb::class_<Tree>(module, "Tree",
                   "A node has the number of the branch above it, and the root is last.")
      .def("__init__", construct, nb::arg("parents"), nb::arg("lengths"), nb::arg("labels"),
           nb::arg("marks") = std::vector<int>())
      .def("__repr__",
           [](const Tree& tree) {
             return "<Tree of " + std::to_string(tree.tip_names().size()) + " tips>";
           })
      .def_prop_ro(
          "marks", [](const Tree& tree) { return to_array(tree.marks()); },
          "For each branch, as PAML's #1, or empty.")
      .def_prop_ro(
          "parents", [](const Tree& tree) { return to_array(tree.parents()); }, "For each branch.")
      .def_prop_ro(
          "lengths", [](const Tree& tree) { return to_array(tree.lengths()); },
          "For each branch, or NaN.")
      .def_prop_ro(
          "labels", [](const Tree& tree) { return to_texts(tree.labels()); }, "For each node.")
      .def_prop_ro(
          "newick", [](const Tree& tree) { return to_text(to_newick(tree)); }, "As text.")
      .def("__getstate__",
           [](const Tree& tree) {
             return TreeState(tree.parents(), tree.lengths(), tree.labels(), tree.marks());
           })
      .def("__setstate__", [](Tree& tree, const TreeState& state) {
        std::apply(std::bind_front(construct, &tree), state);
      });
  nb::class_<PreparedTree>(module, "Topology",
                           "A tree that has been matched to one likelihood's taxa.")
      .def_ro("tree", &PreparedTree::tree)
      .def_prop_ro(
          "array",
          [](const PreparedTree& own) {
            const ad::Value& rows = own.topology.tensor();
            return to_array(
                std::vector<std::int32_t>(rows.integers().begin(), rows.integers().end()),
                {static_cast<std::size_t>(rows.shape()[0]),
                 static_cast<std::size_t>(rows.shape()[1])});
          },
          "As JAX and PyTorch take it. Those of one likelihood can be stacked.");
  module.def("read_trees", read_trees);
  module.def("states_of", [](int type, int genetic_code) {
    return Alphabet{static_cast<DataType>(type), genetic_code}.states();
  });
}

void bind_likelihood(nb::module_& module) {
  nb::class_<Posterior>(module, "Posterior")
      .def_prop_ro(
          "tree",
          [](const Posterior& posterior) { return posterior.tree_at(posterior.parameters()); })
      .def("parameters", [](const Posterior& posterior) { return to_dict(posterior.parameters()); })
      .def("prepare", prepare)
      .def("owns", owns)
      .def("evaluate", evaluate)
      .def("patterns", patterns_of)
      .def("partials", partials_of);
  module.def("load", load, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace felsen::python
