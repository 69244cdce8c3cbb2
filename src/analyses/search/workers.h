// Sharing out climbs among threads and processes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "felsen/progress.h"
#include "src/analyses/search/rounds.h"
#include "src/support/threads.h"

namespace felsen {

struct Workers {
  std::size_t count() const { return threads.count() * processes.size; }

  /// Every process gets the results of all the tasks, or none if they are cancelled.
  std::vector<Climb> run(std::size_t tasks, const std::function<Climb(std::size_t)>& task) const;

  Threads threads;
  const ProcessGroup& processes;
  /// Of the climbs' trees.
  const std::vector<std::string>& taxa;
  const Monitor& monitor;
};

}  // namespace felsen
