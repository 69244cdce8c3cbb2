#include "src/report/page.h"

#include <fmt/core.h>

#include "src/support/strings.h"

namespace felsen::report {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 940px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 1.6em; border-bottom: 1px solid #d5dae1 }
table { border-collapse: collapse; margin: .6em 0; font-variant-numeric: tabular-nums }
th, td { padding: .15em .8em; text-align: right; border-bottom: 1px solid #e8ebef }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
summary { cursor: pointer }
svg { max-width: 100%; height: auto; font-size: 11px }
svg text { fill: #1c2430; white-space: pre }
.support text { fill: #b34700; font-size: 9px }
.grid { stroke: #e3e7ec }
.line { stroke: #1c2430; fill: none }
.interval { stroke: #2b7bba; stroke-opacity: .35; stroke-width: 6 }
.bar { stroke: #2b7bba }
.high { stroke: #d55e00 }
.threshold { stroke: #d55e00; stroke-dasharray: 4 4 }
.bad td { background: #fde3d3; font-weight: 600 }
.area { fill: #2b7bba; fill-opacity: .25 }
.outlier { fill: #d55e00 }
.point { fill: #2b7bba; fill-opacity: .55 }
)";

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : to_utf8(text)) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return safe;
}

Page::Page(std::string_view title)
    : html_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                        "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n",
                        escaped(title), kStyle)) {}

void Page::add_heading(std::string_view text) { html_ += "<h2>" + escaped(text) + "</h2>\n"; }

void Page::add_paragraph(std::string_view text) { html_ += "<p>" + escaped(text) + "</p>\n"; }

void Page::add_table(const std::vector<std::vector<std::string>>& rows, std::string_view fold,
                     const RowTest& stands_out) {
  if (!fold.empty()) html_ += "<details><summary>" + escaped(fold) + "</summary>\n";
  html_ += "<table>\n";
  for (const std::vector<std::string>& row : rows) {
    html_ += stands_out && stands_out(row) ? R"(<tr class="bad">)" : "<tr>";
    for (const std::string& cell : row) {
      html_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    }
    html_ += "</tr>\n";
  }
  html_ += fold.empty() ? "</table>\n" : "</table>\n</details>\n";
}

}  // namespace felsen::report
