// The schedules of recent topologies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "src/kernels/schedule.h"

namespace felsen {

/// Keyed by the topology's content, and bounded: the one that was used longest ago goes first.
class ScheduleCache {
 public:
  using Entry = std::shared_ptr<const kernels::Schedule>;

  /// `make` runs without the lock, so threads plan different trees at once.
  Entry find_or_make(std::span<const std::int64_t> topology, const std::function<Entry()>& make);

 private:
  using Recent = std::list<std::pair<std::string, Entry>>;

  std::mutex mutex_;
  Recent recent_;
  std::unordered_map<std::string_view, Recent::iterator> by_content_;
  std::size_t bytes_ = 0;
};

}  // namespace felsen
