#include "src/analyses/posterior/link.h"

#include <cmath>
#include <vector>

#include "felsen/ad/ops.h"

namespace felsen {

using ad::Value;

double Link::coordinate_of(double y) const {
  constexpr double kInside = 1e-9;
  const double excess = std::clamp(y, range.low, range.high) - range.low;
  switch (kind) {
    case kLinear:
      return std::clamp(y, range.low, range.high) / unit;
    case kSquare:
      return excess > 0 ? std::sqrt(excess + unit * unit) - unit : 0;
    case kSoft:
      return std::log1p(excess / unit);
    case kExponential:
      return std::log(excess > 0 ? excess : 1e-3 * std::max(range.low, 1.0));
    case kLogistic:
      break;
  }
  const double share = excess / (range.high - range.low);
  const double inside = share < kInside ? 1e-3 : share > 1 - kInside ? 1 - 1e-3 : share;
  return std::log(inside / (1 - inside));
}

Interval Link::bounds() const {
  if (kind == kExponential || kind == kLogistic) return {};
  return {coordinate_of(range.low), coordinate_of(range.high)};
}

Linked apply_links(std::span<const Link> links, const Value& x) {
  const auto each = [&](auto field) {
    std::vector<double> all;
    for (const Link& link : links) all.push_back(field(link));
    return ad::tensor(all);
  };
  const Value low = each([](const Link& link) { return link.range.low; });
  const Value high = each([](const Link& link) { return link.range.high; });
  const Value unit = each([](const Link& link) { return link.unit; });
  // Rounding must not take a number past its bound, where its prior is zero.
  const auto within = [&](const Value& y) {
    const Value plain = stop_gradient(y);
    return minimum(maximum(plain, low), high) + (y - plain);
  };
  switch (links[0].kind) {
    case Link::kLinear:
      return {within(unit * x), sum(log(unit))};
    case Link::kSquare:
      return {within(low + x * (x + 2.0 * unit)), 0.0};
    case Link::kSoft:
      return {within(low + unit * expm1(x)), 0.0};
    case Link::kExponential:
      return {low + exp(x), sum(x)};
    case Link::kLogistic:
      break;
  }
  const Value width = each([](const Link& link) { return link.range.high - link.range.low; });
  const Value share = 1.0 / (1.0 + exp(-x));
  return {low + width * share, sum(log(width * share * share) - x)};
}

}  // namespace felsen
