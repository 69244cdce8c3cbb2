#include "src/c/handles.h"

using namespace felsen;
using namespace felsen::c;

namespace {

template <class Handle>
auto& held_by(Handle* incremental) {
  return required(incremental, "incremental").likelihood;
}

}  // namespace

felsen_status felsen_incremental_create(const felsen_likelihood* likelihood,
                                        const felsen_tree* tree, felsen_incremental** incremental,
                                        felsen_error* error) {
  return create(incremental, error, [&] {
    return IncrementalLikelihood({required(likelihood, "likelihood").partition},
                                 required(tree, "tree").tree);
  });
}

void felsen_incremental_free(felsen_incremental* incremental) { delete incremental; }

felsen_status felsen_incremental_set_length(felsen_incremental* incremental, int node,
                                            double length, felsen_error* error) {
  return guarded(error, [&] { held_by(incremental).set_length(node, length); });
}

felsen_status felsen_incremental_swap_subtrees(felsen_incremental* incremental, int a, int b,
                                               felsen_error* error) {
  return guarded(error, [&] { held_by(incremental).swap_subtrees(a, b); });
}

felsen_status felsen_incremental_regraft(felsen_incremental* incremental, int subtree, int onto,
                                         double share, felsen_error* error) {
  return guarded(error, [&] { held_by(incremental).regraft(subtree, onto, share); });
}

felsen_status felsen_incremental_set_parameter(felsen_incremental* incremental, const char* name,
                                               size_t count, const double* values,
                                               felsen_error* error) {
  return guarded(error, [&] {
    held_by(incremental)
        .set_parameter(&required(name, "name"), {&required(values, "values"), count});
  });
}

felsen_status felsen_incremental_log_likelihood(felsen_incremental* incremental,
                                                double* log_likelihood, felsen_error* error) {
  return guarded(error, [&] {
    required(log_likelihood, "log_likelihood") = held_by(incremental).log_likelihood();
  });
}

felsen_status felsen_incremental_accept(felsen_incremental* incremental, felsen_error* error) {
  return guarded(error, [&] { held_by(incremental).accept(); });
}

felsen_status felsen_incremental_reject(felsen_incremental* incremental, felsen_error* error) {
  return guarded(error, [&] { held_by(incremental).reject(); });
}

int felsen_incremental_parent(const felsen_incremental* incremental, int node) {
  const bool is_branch = incremental && node >= 0 && node < incremental->likelihood.root();
  return is_branch ? incremental->likelihood.parent(node) : -1;
}

felsen_status felsen_incremental_tree(const felsen_incremental* incremental, felsen_tree** tree,
                                      felsen_error* error) {
  return create(tree, error, [&] { return held_by(incremental).tree(); });
}
