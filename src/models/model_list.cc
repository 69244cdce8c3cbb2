// The list of all models: a line for each file, in the order of the help.
#include "src/models/catalog.h"

/// Declares the function that a model's file defines, and calls it.
#define FELSEN_LIST(add) \
  void add(Catalog&);    \
  add(all)

namespace felsen {

const Catalog& catalog() {
  static const Catalog kCatalog = [] {
    Catalog all;
    FELSEN_LIST(add_equal_rates);
    FELSEN_LIST(add_hky);
    FELSEN_LIST(add_f84);
    FELSEN_LIST(add_tn93);
    FELSEN_LIST(add_gtr);
    FELSEN_LIST(add_tied_rates);
    FELSEN_LIST(add_unrest);
    FELSEN_LIST(add_published_matrices);
    FELSEN_LIST(add_lg4);
    FELSEN_LIST(add_gy94);

    FELSEN_LIST(add_site_models);
    FELSEN_LIST(add_beta_models);
    FELSEN_LIST(add_branch_models);

    FELSEN_LIST(add_one_rate);
    FELSEN_LIST(add_gamma);
    FELSEN_LIST(add_weibull);
    FELSEN_LIST(add_free_rates);

    FELSEN_LIST(add_strict_clock);
    FELSEN_LIST(add_relaxed_clock);

    FELSEN_LIST(add_coalescent);
    FELSEN_LIST(add_exponential_coalescent);
    FELSEN_LIST(add_skygrid);
    FELSEN_LIST(add_skyglide);
    FELSEN_LIST(add_yule);
    FELSEN_LIST(add_birth_death);
    return all;
  }();
  return kCatalog;
}

}  // namespace felsen
