#include "src/models/catalog.h"

namespace felsen {

void add_one_rate(Catalog& catalog) {
  catalog.rate_variation.push_back({.name = "none",
                                    .summary = "one rate for all sites",
                                    .declare = [](int) { return std::vector<Declaration>(); },
                                    .apply = [](const SubstitutionProcess& process,
                                                const ad::Values&, int) { return process; }});
}

}  // namespace felsen
