#include "src/report/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "src/report/page.h"

namespace felsen::report {
namespace {

constexpr double kPageWidth = 920;

/// Maps the values that it has seen to a range of pixels.
class Axis {
 public:
  Axis(double first_pixel, double last_pixel) : first(first_pixel), last(last_pixel) {}

  void include(double x) {
    if (!std::isfinite(x)) return;
    low_ = std::min(low_, x);
    high_ = std::max(high_, x);
  }
  void include(std::span<const double> xs) {
    for (const double x : xs) include(x);
  }

  double operator()(double x) const {
    return std::lerp(first, last,
                     high_ > low_ ? std::clamp((x - low_) / (high_ - low_), 0.0, 1.0) : 0.5);
  }

  /// Round values, about this many pixels apart.
  std::vector<double> ticks(double spacing) const {
    const double rough = (high_ - low_) * spacing / std::abs(last - first);
    if (!(rough > 1e-12 * std::abs(high_))) return {};
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    std::vector<double> values;
    for (auto i = std::llround(std::ceil(low_ / step)); i * step <= high_; ++i) {
      values.push_back(static_cast<double>(i) * step);
    }
    return values;
  }

  const double first;
  const double last;

 private:
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -low_;
};

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     escaped(text));
}

std::string segment(std::string_view style, double x0, double y0, double x1, double y1) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x0, y0, x1,
                     y1);
}

std::string tick_label(double value) { return fmt::format("{:.8g}", value); }

std::string columns(const Axis& x, double top, double bottom, std::string_view title) {
  std::string svg = text_at((x.first + x.last) / 2, bottom + 30, "middle", title);
  for (const double tick : x.ticks(60)) {
    svg += segment("grid", x(tick), top, x(tick), bottom) +
           text_at(x(tick), bottom + 14, "middle", tick_label(tick));
  }
  return svg;
}

/// On a logarithmic scale, the axis has powers of 10, and the ticks are rounded to one digit.
std::string rows(const Axis& y, const Axis& x, std::string_view title,
                 bool is_logarithmic = false) {
  std::string svg = text_at(x.first, y.last - 8, "start", title);
  for (const double tick : y.ticks(25)) {
    const double unit = std::pow(10, std::floor(tick));
    const double value = is_logarithmic ? unit * std::round(std::pow(10, tick) / unit) : tick;
    const double place = y(is_logarithmic ? std::log10(value) : tick);
    if (is_logarithmic && (place == y.first || place == y.last)) continue;
    svg += segment("grid", x.first, place, x.last, place) +
           text_at(x.first - 5, place + 4, "end", tick_label(value));
  }
  return svg;
}

std::string points_of(const Axis& x, const Axis& y, std::span<const double> xs,
                      std::span<const double> ys) {
  std::string points;
  for (std::size_t i = 0; i < xs.size(); ++i)
    points += fmt::format("{:.1f},{:.1f} ", x(xs[i]), y(ys[i]));
  return points;
}

std::string framed(double width, double height, std::string_view title, const std::string& svg) {
  return fmt::format(
      R"(<svg role="img" aria-label="{3}" width="{0}" height="{1}" viewBox="0 0 {0} {1}">{2}</svg>)"
      "\n",
      width, std::ceil(height), svg, escaped(title));
}

}  // namespace

std::string tree_figure(const Tree& tree, std::span<const double> places,
                        std::span<const std::pair<double, double>> intervals,
                        std::string_view axis_title, bool shows_inner_labels) {
  constexpr double kRow = 13;
  constexpr double kTop = 22;
  std::size_t longest = 0;
  for (const std::string& name : tree.tip_names()) longest = std::max(longest, name.size());
  Axis x(shows_inner_labels ? 70 : 20, kPageWidth - std::min(7.0 * longest + 20, kPageWidth / 2));
  x.include(places);
  for (const auto& [low, high] : intervals) x.include(std::array{low, high});

  std::vector<double> y(tree.root() + 1);
  double bottom = kTop;
  std::string branches;
  std::string marks;
  for (const int node : tree.postorder()) {
    const std::span<const int> children = tree.children(node);
    y[node] = children.empty() ? bottom += kRow : (y[children.front()] + y[children.back()]) / 2;
    if (children.empty()) {
      marks += text_at(x(places[node]) + 4, y[node] + 4, "start", tree.labels()[node]) + "\n";
    } else if (shows_inner_labels && !tree.labels()[node].empty()) {
      marks += R"(<g class="support">)" +
               text_at(x(places[node]) - 2, y[node] - 2, "end", tree.labels()[node]) + "</g>";
    } else if (!intervals.empty()) {
      marks += segment("interval", x(intervals[node].first), y[node], x(intervals[node].second),
                       y[node]);
    }
    for (const int child : children) {
      branches += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}", x(places[node]), y[node], y[child],
                              x(places[child]));
    }
  }
  bottom += kRow;
  std::string axis = columns(x, kTop, bottom, axis_title);
  for (const double tick : x.ticks(60)) {
    axis += text_at(x(tick), kTop - 6, "middle", tick_label(tick));
  }
  return framed(kPageWidth, bottom + 40, "The tree",
                axis + marks + R"(<path class="line" d=")" + branches + "\"/>");
}

std::string trace_figure(std::string_view title, const std::vector<std::vector<double>>& chains) {
  constexpr std::size_t kMostPoints = 500;
  constexpr std::array kColors = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"};
  Axis x(70, kPageWidth / 2 - 20);
  Axis y(150, 24);
  x.include(0);
  for (const std::vector<double>& chain : chains) {
    x.include(static_cast<double>(chain.size()));
    y.include(chain);
  }
  std::string svg = columns(x, y.last, y.first, "draw") + rows(y, x, title);
  for (std::size_t number = 0; number < chains.size(); ++number) {
    const std::vector<double>& chain = chains[number];
    std::string points;
    for (std::size_t i = 0; i < chain.size(); i += (chain.size() - 1) / kMostPoints + 1) {
      points += fmt::format("{:.1f},{:.1f} ", x(static_cast<double>(i)), y(chain[i]));
    }
    svg += fmt::format(
        R"(<polyline fill="none" stroke="{}" stroke-width=".7" opacity=".7" points="{}"/>)",
        kColors[number % kColors.size()], points);
  }
  return framed(kPageWidth / 2, 190, title, svg);
}

std::string density_figure(std::string_view title, std::span<const double> draws) {
  constexpr int kPoints = 80;
  std::vector<double> sorted(draws.begin(), draws.end());
  std::erase_if(sorted, [](double draw) { return !std::isfinite(draw); });
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  // Silverman's rule, from the quartiles.
  const double width =
      count == 0 ? 0 : 0.67 * (sorted[3 * count / 4] - sorted[count / 4]) * std::pow(count, -0.2);
  if (!(width > 0)) return {};
  std::vector<double> places;
  std::vector<double> densities;
  for (int i = 0; i <= kPoints; ++i) {
    places.push_back(
        std::lerp(sorted[count / 500], sorted[count - 1 - count / 500], 1.0 * i / kPoints));
    double& sum = densities.emplace_back();
    for (const double draw : sorted)
      sum += std::exp(-std::pow((draw - places.back()) / width, 2) / 2);
  }
  Axis x(30, kPageWidth / 2 - 30);
  Axis y(150, 24);
  x.include(places);
  y.include(0);
  y.include(densities);
  const std::string line = points_of(x, y, places, densities);
  return framed(
      kPageWidth / 2, 190, title,
      columns(x, y.last, y.first, title) +
          fmt::format(
              R"(<polygon class="area" points="{0},{2} {3}{1},{2}"/><polyline class="line" points="{3}"/>)",
              x.first, x.last, y.first, line));
}

std::string band_figure(const Band& band, std::string_view x_title, std::string_view y_title) {
  Axis x(70, kPageWidth - 20);
  Axis y(260, 24);
  x.include(band.x);
  for (const double size : band.low) y.include(size - 0.1);
  for (const double size : band.high) y.include(size + 0.1);
  const std::string back = points_of(x, y, std::vector(band.x.rbegin(), band.x.rend()),
                                     std::vector(band.high.rbegin(), band.high.rend()));
  return framed(
      kPageWidth, 300, y_title,
      columns(x, y.last, y.first, x_title) + rows(y, x, y_title, true) +
          fmt::format(
              R"(<polygon class="area" points="{}{}"/><polyline class="line" points="{}"/>)",
              points_of(x, y, band.x, band.low), back, points_of(x, y, band.x, band.middle)));
}

std::string probability_figure(std::span<const double> probabilities, double threshold,
                               std::string_view x_title, std::string_view y_title) {
  Axis x(50, kPageWidth - 20);
  Axis y(220, 24);
  x.include(std::array{0.0, static_cast<double>(probabilities.size() + 1)});
  y.include(std::array{0.0, 1.0});
  std::string svg = columns(x, y.last, y.first, x_title) + rows(y, x, y_title) +
                    segment("threshold", x.first, y(threshold), x.last, y(threshold));
  const double width = std::clamp(0.7 * (x(1) - x(0)), 0.8, 8.0);
  for (int site = 1; const double probability : probabilities) {
    svg += fmt::format(
        R"(<path class="{}" stroke-width="{:.1f}" d="M{:.1f} {:.1f}V{:.1f}"><title>{} {}: {:.3f}</title></path>)",
        probability > threshold ? "high" : "bar", width, x(site), y(0), y(probability),
        escaped(x_title), site, probability);
    ++site;
  }
  return framed(kPageWidth, 260, y_title, svg);
}

std::string regression_figure(const Regression& regression, std::string_view x_title,
                              std::string_view y_title) {
  const auto is_outlier = [&](std::size_t i) {
    return std::ranges::count(regression.outliers, regression.names[i]) > 0;
  };
  auto [last, first] = std::ranges::minmax(regression.x);
  for (std::size_t i = 0; i < regression.x.size(); ++i) {
    if (is_outlier(i)) continue;
    first = std::min(first, regression.x[i]);
    last = std::max(last, regression.x[i]);
  }
  const std::array ends = {regression.intercept + regression.slope * first,
                           regression.intercept + regression.slope * last};
  Axis x(70, 640);
  Axis y(340, 24);
  // A date that is wrong by centuries stands at the edge.
  for (const double time : regression.x)
    x.include(std::clamp(time, 2 * first - last, 2 * last - first));
  y.include(regression.y);
  y.include(ends);
  std::string svg = columns(x, y.last, y.first, x_title) + rows(y, x, y_title);
  for (std::size_t i = 0; i < regression.x.size(); ++i) {
    svg += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
        is_outlier(i) ? "outlier" : "point", x(regression.x[i]), y(regression.y[i]),
        is_outlier(i) ? 5 : 3, escaped(regression.names[i]));
  }
  return framed(660, 380, y_title,
                svg + segment("line", x(first), y(ends[0]), x(last), y(ends[1])));
}

}  // namespace felsen::report
