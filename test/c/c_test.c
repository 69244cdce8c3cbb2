/* The C interface, against the closed form of two states on two branches. */
#include "felsen/c.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;
static felsen_error error;

static void check(int holds, int line) {
  if (holds) return;
  printf("line %d failed; the last message is: %s\n", line, error.message);
  ++failures;
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == FELSEN_OK)
#define NEAR(a, b) CHECK(fabs((a) - (b)) < 1e-9)
#define REFUSED(call, words) CHECK((call) == FELSEN_BAD_INPUT && strstr(error.message, words))

/* Three sites agree and one differs. */
static const double kPartials[] = {1, 0, 1, 0, 1, 0, 0, 1};
static const double kWeights[] = {3, 1};
static const double kRoot[] = {0.5, 0.5};
static const int kParents[] = {2, 2};

static double value_at(double distance) {
  return 3 * log((1 + exp(-2 * distance)) / 4) + log((1 - exp(-2 * distance)) / 4);
}

static double slope_at(double distance) {
  return -6 / (exp(2 * distance) + 1) + 2 / (exp(2 * distance) - 1);
}

static double curvature_at(double distance) {
  return 3 / pow(cosh(distance), 2) - 1 / pow(sinh(distance), 2);
}

static void test_second_order(const felsen_likelihood* likelihood, const felsen_tree* tree) {
  const double direction[] = {1, 2};
  const double lengths[] = {0.3, 0.4};
  const int target = 1;
  double product[2];
  double hessian[4];
  double first;
  double second;
  felsen_incremental* incremental = NULL;

  OK(felsen_evaluate_hvp(likelihood, tree, NULL, NULL, direction, NULL, product, NULL, &error));
  NEAR(product[1], 3 * curvature_at(0.3));
  OK(felsen_evaluate_hessian(likelihood, tree, lengths, NULL, hessian, &error));
  NEAR(hessian[2], curvature_at(0.7));
  REFUSED(felsen_evaluate_hessian(likelihood, tree, NULL, NULL, NULL, &error), "hessian is NULL");

  OK(felsen_incremental_create(likelihood, tree, &incremental, &error));
  OK(felsen_incremental_derivatives(incremental, 1, NULL, &first, &second, &error));
  NEAR(first, slope_at(0.3));
  NEAR(second, curvature_at(0.3));
  CHECK(felsen_incremental_can_swap_subtrees(incremental, 0, 1));
  CHECK(!felsen_incremental_can_regraft(incremental, 0, target));
  REFUSED(felsen_incremental_regraft_scores(incremental, 0, 1, &target, 0.5, &first, &error),
          "there already");
  felsen_incremental_free(incremental);
}

static void test_own_matrices(const felsen_likelihood* likelihood, const felsen_tree* tree) {
  const double rates[] = {-1, 1, 1, -1};
  const double twice = 2;
  const double transitions[] = {1, 0, 0, 1, 0.75, 0.25, 0.25, 0.75};
  double value;
  double of_lengths[2];
  double of_rates[4];
  double of_category;
  double of_root[2];
  double of_transitions[8];
  OK(felsen_evaluate_rates(likelihood, tree, rates, 1, &twice, kRoot, &value, of_lengths, of_rates,
                           &of_category, of_root, &error));
  NEAR(value, value_at(0.6));
  NEAR(of_lengths[0], 2 * slope_at(0.6));
  NEAR(of_category, 0.3 * slope_at(0.6));
  NEAR(of_rates[1] + of_rates[2], 0.6 * slope_at(0.6));
  NEAR(of_root[0] + of_root[1], 8);

  OK(felsen_evaluate_transitions(likelihood, tree, 1, transitions, kRoot, &value, of_transitions,
                                 NULL, &error));
  NEAR(value, 3 * log(0.375) + log(0.125));
  NEAR(of_transitions[4], 3 / 0.75);
  NEAR(of_transitions[5], 1 / 0.25);
  REFUSED(felsen_evaluate_transitions(likelihood, tree, 1, transitions, rates, &value, NULL, NULL,
                                      &error),
          "root[0]");
}

static void test_batch(const felsen_likelihood* likelihood, const felsen_tree* tree) {
  felsen_tree* other = NULL;
  felsen_tree* impossible = NULL;
  OK(felsen_tree_parse("(0:1,x:1);", &other, &error));
  OK(felsen_tree_parse("(0:0,1:0);", &impossible, &error));
  const felsen_tree* trees[] = {other, tree, impossible, NULL};
  double values[4];
  double gradient[2];
  double* gradients[] = {NULL, gradient, NULL, NULL};
  felsen_status statuses[4];
  felsen_error errors[4];
  CHECK(felsen_evaluate_batch(likelihood, 4, trees, values, gradients, statuses, errors) ==
        FELSEN_BAD_INPUT);
  CHECK(statuses[0] == FELSEN_BAD_INPUT && strstr(errors[0].message, "'x'"));
  CHECK(statuses[1] == FELSEN_OK && statuses[2] == FELSEN_OK && values[2] == -INFINITY);
  CHECK(statuses[3] == FELSEN_BAD_INPUT && isnan(values[3]));
  NEAR(gradient[1], slope_at(0.3));
  felsen_tree_free(other);
  felsen_tree_free(impossible);
}

static void test_incremental(void) {
  const double kappa = 3;
  felsen_tree* tree = NULL;
  felsen_tree* moved = NULL;
  felsen_likelihood* likelihood = NULL;
  felsen_incremental* state = NULL;
  double before;
  double value;
  double fresh;
  OK(felsen_tree_read("data/tree.nwk", &tree, &error));
  OK(felsen_likelihood_read("data/dna.fasta", tree, "K80", 1, &likelihood, &error));
  OK(felsen_incremental_create(likelihood, tree, &state, &error));
  OK(felsen_incremental_log_likelihood(state, &before, &error));
  OK(felsen_incremental_set_length(state, 0, 0.5, &error));
  OK(felsen_incremental_reject(state, &error));
  OK(felsen_incremental_log_likelihood(state, &value, &error));
  CHECK(value == before);

  OK(felsen_incremental_swap_subtrees(state, 0, 3, &error));
  OK(felsen_incremental_regraft(state, 4, 1, 0.5, &error));
  OK(felsen_incremental_set_parameter(state, "kappa", 1, &kappa, &error));
  OK(felsen_incremental_accept(state, &error));
  OK(felsen_incremental_log_likelihood(state, &value, &error));
  OK(felsen_incremental_tree(state, &moved, &error));
  OK(felsen_evaluate(likelihood, moved, NULL, &kappa, &fresh, NULL, NULL, &error));
  NEAR(value, fresh);
  CHECK(value < before && felsen_incremental_parent(state, 4) == felsen_tree_parents(moved)[1]);
  REFUSED(felsen_incremental_set_length(state, -1, 1, &error), "no branch -1");
  felsen_incremental_free(state);
  felsen_likelihood_free(likelihood);
  felsen_tree_free(moved);
  felsen_tree_free(tree);
}

int main(void) {
  const double lengths[] = {0.1, 0.2};
  const int cycle[] = {1, 0};
  felsen_tree* tree = NULL;
  felsen_likelihood* likelihood = NULL;
  double value;
  double gradient[2];
  CHECK(strcmp(felsen_version(), FELSEN_VERSION) == 0);
  REFUSED(felsen_tree_create(2, cycle, lengths, 2, NULL, &tree, &error), "cycle");
  REFUSED(felsen_tree_read("nowhere", &tree, &error), "nowhere");
  REFUSED(felsen_tree_parse(NULL, &tree, &error), "newick is NULL");
  REFUSED(felsen_likelihood_create(2, 2, 2, kPartials, NULL, NULL, "HKY", 1, &likelihood, &error),
          "HKY");
  CHECK(felsen_tree_parse("(", &tree, NULL) == FELSEN_BAD_INPUT && !tree && !likelihood);

  OK(felsen_tree_create(2, kParents, lengths, 2, NULL, &tree, &error));
  OK(felsen_likelihood_create(2, 2, 2, kPartials, kWeights, NULL, NULL, 1, &likelihood, &error));
  OK(felsen_evaluate(likelihood, tree, NULL, NULL, &value, gradient, NULL, &error));
  NEAR(value, value_at(0.3));
  NEAR(gradient[0], slope_at(0.3));
  CHECK(felsen_likelihood_state_count(likelihood) == 2 &&
        strcmp(felsen_tree_label(tree, 1), "1") == 0);
  test_second_order(likelihood, tree);
  test_own_matrices(likelihood, tree);
  test_batch(likelihood, tree);
  test_incremental();
  felsen_likelihood_free(likelihood);
  felsen_tree_free(tree);
  return failures;
}
