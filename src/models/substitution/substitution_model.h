// What the file of a substitution model provides.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "felsen/model.h"
#include "felsen/process.h"
#include "src/models/declaration.h"

namespace felsen {

using NamedNumbers = std::map<std::string, std::vector<double>>;

/// A model on one alphabet.
struct Substitution {
  std::vector<Declaration> parameters;
  /// From a vector for each of those, and frequencies that sum to 1. Its mean rate must be 1.
  std::function<SubstitutionProcess(const ad::Values&, const ad::Value& frequencies)> process;
  std::vector<double> published_frequencies;
};

struct SubstitutionModel {
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;
  /// What it reads if nothing else is said, and whether it serves every other alphabet too.
  DataType type = DataType::kDna;
  bool is_generic = false;
  /// Its usual ones. `kEqual` cannot be changed, nor can `kDefault`: those that the rates imply.
  Frequencies frequencies = Frequencies::kEmpirical;
  /// For a model of equal frequencies: the one that frees them.
  std::string with_frequencies;
  std::function<Substitution(const Alphabet&)> for_alphabet;
  /// Optional: what the numbers mean that a model string has in braces after its name.
  std::function<NamedNumbers(std::vector<double>)> read_braces;

  /// The same model under other names, with equal frequencies.
  SubstitutionModel with_equal_frequencies(std::string own_name,
                                           std::vector<std::string> own_aliases) const;
};

/// One class of sites, with these exchange rates: the upper triangle by rows.
SubstitutionProcess reversible_process(const ad::Value& exchange_rates,
                                       const ad::Value& frequencies);

/// `kappa` and `rates`, which several models have.
Declaration declare_kappa(std::string meaning);
Declaration declare_rates(std::string meaning, std::vector<std::string> entry_names);

/// The model of a PAML file of amino acid rates, which is read when it is first used.
SubstitutionModel paml_file_model(const std::string& path);

}  // namespace felsen
