// Cutting and joining the flat lists of operands that graphs take and return.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <utility>

#include "felsen/ad/primitive.h"

namespace felsen::ad {

template <class... Lists>
Values joined(Values first, Lists... rest) {
  (std::ranges::move(rest, std::back_inserter(first)), ...);
  return first;
}

/// Removes and returns everything from position `keep` on.
inline Values split_off(Values& list, std::size_t keep) {
  const auto cut = list.begin() + static_cast<std::ptrdiff_t>(keep);
  Values tail(std::make_move_iterator(cut), std::make_move_iterator(list.end()));
  list.resize(keep);
  return tail;
}

inline Values first_of(const Values& list, std::size_t count) {
  return {list.begin(), list.begin() + static_cast<std::ptrdiff_t>(count)};
}

/// The entries that `mask` marks.
inline Values packed(Values list, const Mask& mask) {
  Values marked;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (mask[i]) marked.push_back(std::move(list[i]));
  }
  return marked;
}

/// `list`, with `marked` in the places that `mask` marks.
inline Values replaced(Values list, Values marked, const Mask& mask) {
  auto next = marked.begin();
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i]) list[i] = std::move(*next++);
  }
  return list;
}

/// The inverse of `packed`, with `Value()` in the other places.
inline Values unpacked(Values marked, const Mask& mask) {
  return replaced(Values(mask.size()), std::move(marked), mask);
}

inline Mask defined_in(const Values& list) {
  Mask mask;
  for (const Value& x : list) mask.push_back(x.defined());
  return mask;
}

inline bool any(const Mask& mask) { return std::ranges::any_of(mask, std::identity()); }

/// Sets in `mask` what the first entries of `more` set. Returns whether that changed it.
inline bool widen(Mask& mask, const Mask& more) {
  bool changed = false;
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (more[i] && !mask[i]) mask[i] = changed = true;
  }
  return changed;
}

inline Mask resized(Mask mask, std::size_t size) {
  mask.resize(size);
  return mask;
}

}  // namespace felsen::ad
