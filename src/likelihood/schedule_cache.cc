#include "src/likelihood/schedule_cache.h"

namespace felsen {
namespace {

constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
constexpr std::size_t kMostEntries = 256;

}  // namespace

ScheduleCache::Entry ScheduleCache::find_or_make(std::span<const std::int64_t> topology,
                                                 const std::function<Entry()>& make) {
  const std::string_view content(reinterpret_cast<const char*>(topology.data()),
                                 topology.size_bytes());
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_content_.find(content); found != by_content_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return found->second->second;
    }
  }
  Entry made = make();
  const std::scoped_lock lock(mutex_);
  if (by_content_.contains(content)) return made;
  recent_.emplace_front(content, made);
  by_content_.emplace(recent_.front().first, recent_.begin());
  bytes_ += made->bytes();
  while (recent_.size() > 1 && (bytes_ > kMostBytes || recent_.size() > kMostEntries)) {
    bytes_ -= recent_.back().second->bytes();
    by_content_.erase(recent_.back().first);
    recent_.pop_back();
  }
  return made;
}

}  // namespace felsen
