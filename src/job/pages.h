// The HTML pages of a fit and of a sample.
#pragma once

#include <string>

#include "src/job/job.h"
#include "src/job/results.h"

namespace felsen::job {

std::string fit_page(const Job& job, const Posterior& posterior, const TreeResult& result,
                     const Fitted& fitted);
/// Something must have been drawn.
std::string sample_page(const Job& job, const Posterior& posterior, const Draws& draws,
                        const Sampled& sampled);

}  // namespace felsen::job
