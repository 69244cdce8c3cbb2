// The general time-reversible model, on any alphabet.
#include "src/models/catalog.h"
#include "src/models/matrices.h"

namespace felsen {
namespace {

Substitution gtr(const Alphabet& alphabet) {
  const std::vector<std::string> states = alphabet.states();
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < states.size(); ++i) {
    for (std::size_t j = i + 1; j < states.size(); ++j)
      pairs.push_back(states[i] + "-" + states[j]);
  }
  return {{declare_rates("exchange rates at any scale: the upper triangle by rows", pairs)},
          [](const ad::Values& rates, const ad::Value& frequencies) {
            return reversible_process(rates[0], frequencies);
          }};
}

/// For DNA and protein, IQ-TREE leaves out a last rate of 1.
NamedNumbers read_braces(std::vector<double> numbers) {
  if (numbers.size() == 5 || numbers.size() == 189) numbers.push_back(1);
  return {{"rates", numbers}};
}

/// IQ-TREE writes a protein's rates as the lower triangle.
NamedNumbers read_lower_triangle(std::vector<double> numbers) {
  NamedNumbers given = read_braces(std::move(numbers));
  std::vector<double>& rates = given.begin()->second;
  if (rates.size() == 190) rates = upper_triangle_of(rates, 20);
  return given;
}

}  // namespace

void add_gtr(Catalog& catalog) {
  const auto model = [](const char* name, std::vector<std::string> aliases, const char* summary,
                        DataType type) {
    return SubstitutionModel{.name = name,
                             .aliases = std::move(aliases),
                             .summary = summary,
                             .type = type,
                             .is_generic = type == DataType::kDna,
                             .for_alphabet = gtr,
                             .read_braces = read_braces};
  };
  const SubstitutionModel any =
      model("GTR", {"REV"}, "a rate for each pair of states (Tavaré 1986)", DataType::kDna);
  SubstitutionModel protein = model("GTR20", {}, "GTR for protein", DataType::kProtein);
  protein.read_braces = read_lower_triangle;
  catalog.substitution.insert(
      catalog.substitution.end(),
      {any.with_equal_frequencies("SYM", {}), any, protein,
       model("PROTGTR", {}, "the same, with the upper triangle in braces", DataType::kProtein),
       model("GTRX", {}, "GTR for standard data", DataType::kStandard)});
}

}  // namespace felsen
