// The commands.
#include "felsen/job.h"
#include "python/native/bindings.h"

namespace felsen::python {
namespace {

/// `[chain, draw, column]`, as far as every chain has come.
nb::object table_of(const Draws& draws) {
  std::size_t rows = draws.chains.empty() ? 0 : draws.chains[0].size();
  for (const auto& chain : draws.chains) rows = std::min(rows, chain.size());
  std::vector<double> all;
  for (const auto& chain : draws.chains) {
    for (std::size_t i = 0; i < rows; ++i) all.insert(all.end(), chain[i].begin(), chain[i].end());
  }
  return to_array(std::move(all), {draws.chains.size(), rows, draws.labels.size()});
}

nb::tuple run(const std::string& command, const std::string& job, const std::string& prefix,
              bool overwrite, bool resume, bool mcmctree, bool ancestors) {
  Warnings warnings;
  JobResults results;
  run_interruptibly({warnings.warn()}, [&](const Monitor& monitor) {
    results = run_job(command, job, {}, {prefix, overwrite, resume, mcmctree, ancestors}, monitor);
  });
  nb::list each;
  for (const auto& [text, page, draws] : results.each) {
    each.append(
        nb::make_tuple(to_text(text), to_text(page), to_texts(draws.labels), table_of(draws)));
  }
  return warnings.with(nb::make_tuple(each, to_text(results.summary)));
}

}  // namespace

void bind_jobs(nb::module_& module) { module.def("run", run); }

}  // namespace felsen::python
