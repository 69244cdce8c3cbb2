#include "tools/bench/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace felsen::bench {
namespace {

constexpr int kLeft = 170;
constexpr int kWidth = 560;
constexpr int kTop = 50;
constexpr int kRowHeight = 30;

struct Series {
  const char* label;
  const char* color;
  double Comparison::* seconds;
};

constexpr auto kSeries = std::to_array<Series>({
    {"felsen, value", "#0072b2", &Comparison::value},
    {"felsen, value and gradient", "#009e73", &Comparison::branch_gradient},
    {"{}, value", "#555555", &Comparison::libpll},
    {"BEAGLE, value", "#d55e00", &Comparison::beagle},
});

/// The axis runs from 0.1 to 100.
double position_of(double ratio) {
  return kLeft + kWidth * std::clamp((std::log10(ratio) + 1) / 3, 0.0, 1.0);
}

std::string label(double x, int y, const char* anchor, std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return fmt::format(R"(<text x="{:.0f}" y="{}" text-anchor="{}">{}</text>)"
                     "\n",
                     x, y + 4, anchor, escaped);
}

std::string dot(double x, int y, const char* color) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="6" fill="{}"/>)"
                     "\n",
                     x, y, color);
}

std::string line(double x1, int y1, double x2, int y2) {
  return fmt::format(R"(<path d="M{:.0f} {}L{:.0f} {}" stroke="#dddddd"/>)"
                     "\n",
                     x1, y1, x2, y2);
}

}  // namespace

std::string plot(const std::vector<Comparison>& rows, std::string_view libpll) {
  const int bottom = kTop + kRowHeight * static_cast<int>(rows.size());
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="13">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n",
      kLeft + kWidth + 30, bottom + 55);
  for (const double tick : {0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0}) {
    svg += line(position_of(tick), kTop - 10, position_of(tick), bottom);
    svg += label(position_of(tick), bottom + 12, "middle", fmt::format("{:g}", tick));
  }
  svg += label(kLeft + kWidth / 2.0, bottom + 36, "middle",
               fmt::format("time, in value passes of {}", libpll));
  double x = 60;
  for (const Series& series : kSeries) {
    const std::string text = fmt::format(fmt::runtime(series.label), libpll);
    svg += dot(x, 18, series.color) + label(x + 12, 18, "start", text);
    x += 50 + 7.0 * static_cast<double>(text.size());
  }
  int y = kTop + kRowHeight / 3;
  for (const Comparison& row : rows) {
    svg += label(kLeft - 12, y, "end", row.name) + line(kLeft, y, kLeft + kWidth, y);
    for (const Series& series : kSeries) {
      svg += dot(position_of(row.*series.seconds / row.libpll), y, series.color);
    }
    y += kRowHeight;
  }
  return svg + "</svg>\n";
}

}  // namespace felsen::bench
