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
    return IncrementalLikelihood::sharing(required(likelihood, "likelihood").likelihood,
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

felsen_status felsen_incremental_derivatives(felsen_incremental* incremental, int node,
                                             double* log_likelihood, double* first, double* second,
                                             felsen_error* error) {
  return guarded(error, [&] {
    const BranchDerivatives found = held_by(incremental).derivatives(node);
    if (log_likelihood) *log_likelihood = found.log_likelihood;
    if (first) *first = found.first;
    if (second) *second = found.second;
  });
}

felsen_status felsen_incremental_regraft_scores(felsen_incremental* incremental, int subtree,
                                                size_t count, const int* targets, double share,
                                                double* scores, felsen_error* error) {
  return guarded(error, [&] {
    if (count == 0) return;
    double* place = &required(scores, "scores");
    std::ranges::copy(
        held_by(incremental).regraft_scores(subtree, copy_of(targets, count, "targets"), share),
        place);
  });
}

int felsen_incremental_can_swap_subtrees(const felsen_incremental* incremental, int a, int b) {
  return incremental && incremental->likelihood.can_swap_subtrees(a, b) ? 1 : 0;
}

int felsen_incremental_can_regraft(const felsen_incremental* incremental, int subtree, int onto) {
  return incremental && incremental->likelihood.can_regraft(subtree, onto) ? 1 : 0;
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
