// The functions that JAX and PyTorch differentiate.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>

#include "python/native/bindings.h"
#include "python/native/xla.h"

namespace felsen::python {
namespace {

struct Function {
  explicit Function(FlatFunction own)
      : flat(std::make_shared<const FlatFunction>(std::move(own))),
        number(register_for_xla(flat)) {}

  std::shared_ptr<const FlatFunction> flat;
  std::int64_t number;
};

/// The results are those of the XLA handler.
nb::tuple call(const Function& function, int order, const Array<std::int32_t>& topologies,
               const Array<double>& points, const std::optional<Array<double>>& directions) {
  const std::size_t rank = topologies.ndim();
  if (rank < 2 || topologies.shape(rank - 2) * topologies.shape(rank - 1) == 0 ||
      points.ndim() + 1 != rank) {
    throw ad::Error("the topologies and the points must have the same leading axes");
  }
  const ad::Shape own{static_cast<std::int64_t>(topologies.shape(rank - 2)),
                      static_cast<std::int64_t>(topologies.shape(rank - 1))};
  FlatResults results = without_gil([&] {
    return (*function.flat)({order,
                             topologies.size() / own.size(),
                             own,
                             {topologies.data(), topologies.size()},
                             {points.data(), points.size()},
                             directions ? std::span(directions->data(), directions->size())
                                        : std::span<const double>()});
  });
  const std::vector<std::size_t> shape(points.shape_ptr(), points.shape_ptr() + points.ndim());
  const auto values = [&] {
    return to_array(std::move(results.values), {shape.begin(), shape.end() - 1});
  };
  const auto vectors = [&] { return to_array(std::move(results.vectors), shape); };
  return order == 1 ? nb::make_tuple(values(), vectors())
                    : nb::make_tuple(order == 0 ? values() : vectors());
}

}  // namespace

void bind_functions(nb::module_& module) {
  nb::class_<Function>(module, "Function", nb::is_weak_referenceable())
      .def_static("of_parameters",
                  [](const Posterior& posterior, bool is_prior, const Shapes& shapes) {
                    return Function(FlatFunction::of_parameters(posterior, is_prior, shapes));
                  })
      .def_static("of_process",
                  [](const Posterior& posterior, std::size_t partition, std::int64_t classes,
                     const Shapes& shapes) {
                    return Function(FlatFunction::of_process(
                        posterior.likelihood().pruning(partition), classes, shapes));
                  })
      .def_ro("number", &Function::number)
      .def("__call__", call, nb::arg(), nb::arg(), nb::arg(), nb::arg("directions") = nb::none());
  module.def("xla_handler", [] { return nb::capsule(xla_handler()); });
}

}  // namespace felsen::python
