// The likelihood for samplers and searches.
#include "felsen/incremental.h"

#include <nanobind/stl/tuple.h>

#include "python/native/bindings.h"

namespace felsen::python {
namespace {

using State = IncrementalLikelihood;
using nb::literals::operator""_a;

/// Calls release the GIL, so threads that share one take turns here.
struct Incremental {
  Incremental(const Posterior& posterior, const Tree& tree)
      : state(State::sharing(posterior.likelihood(), tree)) {
    for (const Parameter& own : posterior.likelihood().model_parameters().list()) {
      state.set_parameter(own.name, posterior.parameters()[own.name]);
    }
    state.accept();
  }

  template <class Work>
  auto run(const Work& work) {
    return without_gil([&] {
      const std::scoped_lock lock(mutex);
      return work(state);
    });
  }

  State state;
  std::mutex mutex;
};

template <class... Arguments>
auto in_turn(auto method) {
  return [method](Incremental& own, Arguments... arguments) {
    return own.run([&](State& state) { return (state.*method)(arguments...); });
  };
}

std::tuple<double, double, double> derivatives(Incremental& own, int node) {
  const auto [value, first, second] = in_turn<int>(&State::derivatives)(own, node);
  return {value, first, second};
}

std::vector<int> children(Incremental& own, int node) {
  return own.run([&](State& state) {
    const std::span below = state.children(node);
    return std::vector(below.begin(), below.end());
  });
}

void set_parameter(Incremental& own, const std::string& name, nb::handle values) {
  const auto flat = nb::cast<Array<double>>(
      nb::module_::import_("numpy").attr("ascontiguousarray")(values, "float64"));
  own.run([&](State& state) { state.set_parameter(name, {flat.data(), flat.size()}); });
}

}  // namespace

void bind_incremental(nb::module_& module) {
  nb::class_<Incremental>(
      module, "Incremental",
      "One tree, of which only the paths that a change affects are computed again. All "
      "changes since the last `accept` or `reject` are one proposal.")
      .def(nb::init<const Posterior&, const Tree&>())
      .def("log_likelihood", in_turn(&State::log_likelihood), "With the proposal.")
      .def("derivatives", derivatives, "node"_a,
           "The value, and its first two derivatives in the length above `node`.")
      .def("accept", in_turn(&State::accept), "Keeps the proposal.")
      .def("reject", in_turn(&State::reject), "Undoes the proposal.")
      .def("set_length", in_turn<int, double>(&State::set_length), "node"_a, "length"_a,
           "Of the branch above `node`.")
      .def("set_parameter", set_parameter, "name"_a, "values"_a,
           "One of the models', or an entry such as `rates[2]`.")
      .def("swap_subtrees", in_turn<int, int>(&State::swap_subtrees), "a"_a, "b"_a,
           "Exchanges two subtrees, as NNI does.")
      .def("regraft", in_turn<int, int, double>(&State::regraft), "subtree"_a, "onto"_a,
           "share"_a = 0.5,
           "SPR: hangs `subtree` from the branch above `onto`, at this share of the way up.")
      .def("regraft_scores", in_turn<int, const std::vector<int>&, double>(&State::regraft_scores),
           "subtree"_a, "targets"_a, "share"_a = 0.5,
           "The value that `regraft` would give for each target.")
      .def("can_swap_subtrees", in_turn<int, int>(&State::can_swap_subtrees), "a"_a, "b"_a,
           "Whether that move is allowed.")
      .def("can_regraft", in_turn<int, int>(&State::can_regraft), "subtree"_a, "onto"_a,
           "Whether that move is allowed.")
      .def("parent", in_turn<int>(&State::parent), "node"_a, "Of any node but the root.")
      .def("length", in_turn<int>(&State::length), "node"_a, "Of the branch above `node`.")
      .def("children", children, "node"_a, "Empty for a tip.")
      .def_prop_ro("root", in_turn(&State::root), "The last node.")
      .def_prop_ro("tree", in_turn(&State::tree), "A copy, with the proposal.")
      .def_prop_ro(
          "parameters", [](Incremental& own) { return to_dict(in_turn(&State::parameters)(own)); },
          "Copies of the models'.");
}

}  // namespace felsen::python
