#include <algorithm>

#include "src/c/handles.h"

using namespace felsen;
using namespace felsen::c;

felsen_status felsen_evaluate_hvp(const felsen_likelihood* likelihood, const felsen_tree* tree,
                                  const double* lengths, const double* parameters,
                                  const double* length_direction, const double* parameter_direction,
                                  double* length_product, double* parameter_product,
                                  felsen_error* error) {
  return guarded(error, [&] {
    const Parameters values = values_at(likelihood, tree, lengths, parameters);
    const std::size_t branches = tree->tree.branch_count();
    std::vector<double> along(branches + likelihood->values.size());
    if (length_direction) std::copy_n(length_direction, branches, along.data());
    if (parameter_direction) {
      std::copy_n(parameter_direction, likelihood->values.size(), along.data() + branches);
    }
    Request request{.direction = values};
    request.direction->set_entries(along);
    write_parts(evaluate_at(*likelihood, tree->tree, values, request).hvp, length_product,
                parameter_product);
  });
}

felsen_status felsen_evaluate_hessian(const felsen_likelihood* likelihood, const felsen_tree* tree,
                                      const double* lengths, const double* parameters,
                                      double* hessian, felsen_error* error) {
  return guarded(error, [&] {
    const Parameters values = values_at(likelihood, tree, lengths, parameters);
    double* place = &required(hessian, "hessian");
    std::ranges::copy(
        evaluate_at(*likelihood, tree->tree, values, {.hessian = true}).hessian.entries, place);
  });
}
