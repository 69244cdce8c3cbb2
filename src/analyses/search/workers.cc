#include "src/analyses/search/workers.h"

#include <optional>

#include "src/analyses/monitoring.h"
#include "src/analyses/search/state.h"

namespace felsen {

std::vector<Climb> Workers::run(std::size_t tasks,
                                const std::function<Climb(std::size_t)>& task) const {
  const std::size_t size = processes.size;
  std::vector<std::optional<Climb>> own((tasks + size - 1 - processes.rank) / size);
  const auto work = [&] {
    threads.for_each(own.size(), [&](std::size_t i) { own[i] = task(i * size + processes.rank); });
  };
  if (!unless_cancelled(monitor, processes, work)) return {};
  SearchState share;
  for (std::optional<Climb>& climb : own) share.starts.push_back(std::move(climb).value());
  if (size == 1) return std::move(share.starts);

  std::vector<SearchState> shares;
  for (const std::string& text : processes.gather(to_text(share, taxa))) {
    shares.push_back(parse_state(text, taxa, share.fingerprint));
  }
  std::vector<Climb> all;
  for (std::size_t i = 0; i < tasks; ++i)
    all.push_back(std::move(shares[i % size].starts[i / size]));
  return all;
}

}  // namespace felsen
