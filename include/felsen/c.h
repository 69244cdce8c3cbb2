/* The C interface. docs/c.md has an example.
 *
 * A function that can fail returns a status, and describes a failure in its last argument unless
 * that is NULL. No exception leaves it. What a function makes is freed by the matching `_free`,
 * which accepts NULL. Arrays are row-major, and are copied. A pointer marked optional may be NULL.
 * A const handle may be used from several threads at once. */
#pragma once

#include <stddef.h>

#include "felsen/version.h"

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size) */
typedef enum {
  FELSEN_OK = 0,
  /* A failure that is not the input's. */
  FELSEN_FAILED = 1,
  FELSEN_BAD_INPUT = 2,
  FELSEN_NO_MEMORY = 3
} felsen_status;

typedef struct {
  /* The place and the cause, cut to fit. */
  char message[512];
} felsen_error;

typedef struct felsen_tree felsen_tree;
typedef struct felsen_likelihood felsen_likelihood;
typedef struct felsen_incremental felsen_incremental;
/* NOLINTEND(modernize-use-using, performance-enum-size) */

/* That of the library that is linked, in the form of FELSEN_VERSION. */
const char* felsen_version(void);

/* Trees. Each node has the number of the branch above it, and the root has the number `branches`.
 */

/* The first tree of a Newick or NEXUS file. */
felsen_status felsen_tree_read(const char* path, felsen_tree** tree, felsen_error* error);
felsen_status felsen_tree_parse(const char* newick, felsen_tree** tree, felsen_error* error);
/* The first `tips` nodes are the tips. Without `names`, which is optional, they are "0", "1", ...
 */
felsen_status felsen_tree_create(size_t branches, const int* parents, const double* lengths,
                                 size_t tips, const char* const* names, felsen_tree** tree,
                                 felsen_error* error);
void felsen_tree_free(felsen_tree* tree);

size_t felsen_tree_branch_count(const felsen_tree* tree);
/* These belong to the tree. A label is NULL if there is no such node. */
const int* felsen_tree_parents(const felsen_tree* tree);
const double* felsen_tree_lengths(const felsen_tree* tree);
const char* felsen_tree_label(const felsen_tree* tree, size_t node);

/* Likelihoods: compressed data and a model string, which serve any tree of the same taxa.
 * `threads` is zero for one per core. */

/* The sequences of the tips of `tree`, from a FASTA, PHYLIP, NEXUS, Clustal or Stockholm file. */
felsen_status felsen_likelihood_read(const char* alignment_path, const felsen_tree* tree,
                                     const char* model, int threads, felsen_likelihood** likelihood,
                                     felsen_error* error);
/* `partials` is [taxon][pattern][state], at any scale. Optional: `weights`, one per pattern;
 * `names`, as for a tree; and `model`, without which all rates are equal. */
felsen_status felsen_likelihood_create(size_t taxa, size_t patterns, int states,
                                       const double* partials, const double* weights,
                                       const char* const* names, const char* model, int threads,
                                       felsen_likelihood** likelihood, felsen_error* error);
void felsen_likelihood_free(felsen_likelihood* likelihood);

int felsen_likelihood_state_count(const felsen_likelihood* likelihood);
/* The entries of the model's parameters are one list, with labels such as "rates[2]". The label,
 * which is NULL beyond the list, and the values of the model string belong to the likelihood. */
size_t felsen_likelihood_parameter_count(const felsen_likelihood* likelihood);
const char* felsen_likelihood_parameter_label(const felsen_likelihood* likelihood, size_t entry);
const double* felsen_likelihood_parameters(const felsen_likelihood* likelihood);

/* Evaluation. Data of probability zero give FELSEN_OK and minus infinity. Each gradient is
 * optional, and has the shape of its argument. */

/* `lengths` and `parameters` are optional, and replace those of the tree and of the model. */
felsen_status felsen_evaluate(const felsen_likelihood* likelihood, const felsen_tree* tree,
                              const double* lengths, const double* parameters,
                              double* log_likelihood, double* length_gradient,
                              double* parameter_gradient, felsen_error* error);

/* The Hessian at such values, times a direction. Each part of that is optional, and is then zero.
 * So is each part of the product. */
felsen_status felsen_evaluate_hvp(const felsen_likelihood* likelihood, const felsen_tree* tree,
                                  const double* lengths, const double* parameters,
                                  const double* length_direction, const double* parameter_direction,
                                  double* length_product, double* parameter_product,
                                  felsen_error* error);

/* The whole Hessian, with a row and a column for each length and then for each parameter. */
felsen_status felsen_evaluate_hessian(const felsen_likelihood* likelihood, const felsen_tree* tree,
                                      const double* lengths, const double* parameters,
                                      double* hessian, felsen_error* error);

/* Many trees, spread over the threads. The arrays have an entry for each; `length_gradients` and
 * `errors` are optional. A tree that fails gets NaN, and its gradient is not written.
 * Returns FELSEN_OK if that is every tree's status. */
felsen_status felsen_evaluate_batch(const felsen_likelihood* likelihood, size_t count,
                                    const felsen_tree* const* trees, double* log_likelihoods,
                                    double* const* length_gradients, felsen_status* statuses,
                                    felsen_error* errors);

/* With a rate matrix [from][to] in place of the model. Its diagonal is not read, and it is not
 * scaled. `root` is [category][state]: the probability of that category, with that state at the
 * root. */
felsen_status felsen_evaluate_rates(const felsen_likelihood* likelihood, const felsen_tree* tree,
                                    const double* rate_matrix, size_t categories,
                                    const double* category_rates, const double* root,
                                    double* log_likelihood, double* length_gradient,
                                    double* rate_matrix_gradient, double* category_rate_gradient,
                                    double* root_gradient, felsen_error* error);

/* With transition matrices [branch][category][from][to] in place of the model and the lengths.
 * Their rows must sum to no more than 1. */
felsen_status felsen_evaluate_transitions(const felsen_likelihood* likelihood,
                                          const felsen_tree* tree, size_t categories,
                                          const double* transitions, const double* root,
                                          double* log_likelihood, double* transition_gradient,
                                          double* root_gradient, felsen_error* error);

/* For samplers and tree searches. felsen/incremental.h says what each function does. */

felsen_status felsen_incremental_create(const felsen_likelihood* likelihood,
                                        const felsen_tree* tree, felsen_incremental** incremental,
                                        felsen_error* error);
void felsen_incremental_free(felsen_incremental* incremental);

felsen_status felsen_incremental_set_length(felsen_incremental* incremental, int node,
                                            double length, felsen_error* error);
felsen_status felsen_incremental_swap_subtrees(felsen_incremental* incremental, int a, int b,
                                               felsen_error* error);
felsen_status felsen_incremental_regraft(felsen_incremental* incremental, int subtree, int onto,
                                         double share, felsen_error* error);
/* `name` is a whole parameter's, such as "rates". */
felsen_status felsen_incremental_set_parameter(felsen_incremental* incremental, const char* name,
                                               size_t count, const double* values,
                                               felsen_error* error);
felsen_status felsen_incremental_log_likelihood(felsen_incremental* incremental,
                                                double* log_likelihood, felsen_error* error);
/* Each of the three results is optional. */
felsen_status felsen_incremental_derivatives(felsen_incremental* incremental, int node,
                                             double* log_likelihood, double* first, double* second,
                                             felsen_error* error);
felsen_status felsen_incremental_regraft_scores(felsen_incremental* incremental, int subtree,
                                                size_t count, const int* targets, double share,
                                                double* scores, felsen_error* error);
/* 1 if the move is allowed, else 0. */
int felsen_incremental_can_swap_subtrees(const felsen_incremental* incremental, int a, int b);
int felsen_incremental_can_regraft(const felsen_incremental* incremental, int subtree, int onto);
felsen_status felsen_incremental_accept(felsen_incremental* incremental, felsen_error* error);
felsen_status felsen_incremental_reject(felsen_incremental* incremental, felsen_error* error);
/* -1 for the root, or for a number that is no node's. */
int felsen_incremental_parent(const felsen_incremental* incremental, int node);
/* A copy of the tree as it is now. */
felsen_status felsen_incremental_tree(const felsen_incremental* incremental, felsen_tree** tree,
                                      felsen_error* error);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
