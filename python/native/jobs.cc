// The commands.
#include <atomic>
#include <chrono>
#include <future>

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

// Only this thread can hear of Ctrl-C, so another does the work.
nb::tuple run(const std::string& command, const std::string& job, const std::string& prefix,
              bool overwrite, bool resume, bool mcmctree, bool ancestors) {
  Warnings warnings;
  std::atomic<bool> is_cancelled = false;
  std::future<JobResults> work = std::async(std::launch::async, [&] {
    return run_job(command, job, {}, {prefix, overwrite, resume, mcmctree, ancestors},
                   {warnings.warn(), {}, [&] { return is_cancelled.load(); }});
  });
  while (without_gil([&] { return work.wait_for(std::chrono::milliseconds(50)); }) !=
         std::future_status::ready) {
    if (PyErr_CheckSignals() == 0) continue;
    is_cancelled = true;
    without_gil([&] { work.wait(); });
    throw nb::python_error();
  }
  const JobResults results = work.get();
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
