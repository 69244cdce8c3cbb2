#include "src/io/paml_matrix.h"

#include <cmath>
#include <numeric>

#include "src/io/tokens.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

std::vector<double> read_numbers(Text& text, std::size_t count, const char* what) {
  std::vector<double> numbers;
  while (numbers.size() < count) {
    if (skip_blanks(text) == Text::kEnd) {
      text.fail("it ends after {} of the {} {}", numbers.size(), count, what);
    }
    if (text.accept(',') || text.accept(';')) continue;
    const std::string word = read_bare(text, ",;");
    const std::optional<double> number = parse_number(word);
    if (!number || *number < 0) {
      text.fail("{} stands where number {} of the {} {} should", shown(word), numbers.size() + 1,
                count, what);
    }
    numbers.push_back(*number);
  }
  return numbers;
}

PamlMatrix read_matrix(Text text) {
  // A title has letters in its first word.
  while (skip_blanks(text) != Text::kEnd && !is_digit(text.peek()) && text.peek() != '.' &&
         text.peek() != '-') {
    text.skip_line();
  }
  PamlMatrix matrix{read_numbers(text, 190, "exchange rates"),
                    read_numbers(text, 20, "frequencies")};
  const double total = std::accumulate(matrix.frequencies.begin(), matrix.frequencies.end(), 0.0);
  if (std::abs(total - 1) > 0.01) {
    text.fail(
        "the 20 frequencies sum to {:.6g}; the 190 rates below the diagonal must come before them",
        total);
  }
  return matrix;
}

}  // namespace

PamlMatrix read_paml_matrix(const std::filesystem::path& path) {
  return read_matrix(Text::open(path));
}

PamlMatrix parse_paml_matrix(std::string_view text, const std::string& source) {
  return read_matrix(Text::of(text, source));
}

}  // namespace felsen
