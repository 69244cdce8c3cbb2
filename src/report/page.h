// One HTML page that needs no other file, and runs no script.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace felsen::report {

/// Text as the content of an element or of an attribute.
std::string escaped(std::string_view text);

/// All arguments are plain text, but for figures.
class Page {
 public:
  using RowTest = std::function<bool(const std::vector<std::string>&)>;

  explicit Page(std::string_view title);

  void add_heading(std::string_view text);
  void add_paragraph(std::string_view text);
  /// The first row is the header. With a `fold`, the table opens when that text is clicked.
  void add_table(const std::vector<std::vector<std::string>>& rows, std::string_view fold = {},
                 const RowTest& stands_out = {});
  /// Those of figures.h.
  void add_figure(const std::string& svg) { html_ += svg; }

  std::string html() const { return html_ + "</body>\n</html>\n"; }

 private:
  std::string html_;
};

}  // namespace felsen::report
