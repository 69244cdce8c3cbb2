// Amino acid models with constant rates: the published ones, and those of users' files.
#include "felsen/rates.h"
#include "src/io/paml_matrix.h"
#include "src/models/catalog.h"
#include "src/models/frequencies.h"
#include "src/models/matrices.h"
#include "src/models/published/matrices.h"
#include "src/phylo/alphabet.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

ProteinMatrix from_paml(const PamlMatrix& matrix) {
  return {upper_triangle_of(matrix.exchange_rates, kAminoAcids.size()), matrix.frequencies};
}

SubstitutionModel constant_model(std::string name, std::function<PamlMatrix()> read) {
  return {.name = std::move(name),
          .type = DataType::kProtein,
          .frequencies = Frequencies::kModel,
          .for_alphabet = [read = std::move(read)](const Alphabet&) {
            const ProteinMatrix matrix = from_paml(read());
            return Substitution{{},
                                [rates = ad::tensor(matrix.exchange_rates)](
                                    const ad::Values&, const ad::Value& frequencies) {
                                  return reversible_process(rates, frequencies);
                                },
                                matrix.frequencies};
          }};
}

std::vector<PublishedMatrix> published_matrices() {
  std::vector<PublishedMatrix> all;
  for (const std::span family :
       {general_matrices(), qmaker_matrices(), organelle_matrices(), virus_matrices()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

PamlMatrix parsed(const PublishedMatrix& matrix) {
  return parse_paml_matrix(matrix.numbers, std::string(matrix.name));
}

}  // namespace

void add_published_matrices(Catalog& catalog) {
  for (const PublishedMatrix& matrix : published_matrices()) {
    SubstitutionModel& model = catalog.substitution.emplace_back(
        constant_model(std::string(matrix.name), [matrix] { return parsed(matrix); }));
    for (const std::string_view alias : split(matrix.aliases)) model.aliases.emplace_back(alias);
    model.summary = fmt::format("protein ({})", matrix.source);
  }
  const auto equal = [] {
    return PamlMatrix{std::vector<double>(190, 1), std::vector<double>(20, 1)};
  };
  catalog.substitution.emplace_back(constant_model("Poisson", equal)).summary =
      "protein, with equal rates and frequencies";
}

SubstitutionModel paml_file_model(const std::string& path) {
  return constant_model("a PAML file", [path] { return read_paml_matrix(path); });
}

ProteinMatrix published_matrix(std::string_view name) {
  const SubstitutionModel* model = find_substitution_model(name);
  std::vector<std::string> names;
  for (const PublishedMatrix& matrix : published_matrices()) {
    names.emplace_back(matrix.name);
    if (!model || model->name != matrix.name) continue;
    ProteinMatrix found = from_paml(parsed(matrix));
    found.frequencies =
        state_frequencies(found.frequencies, Frequencies::kModel, {DataType::kProtein});
    return found;
  }
  fail("{} is not a published matrix; there are {}", shown(name), join(names));
}

}  // namespace felsen
