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

/// Equally probable mixtures of a process's classes, for Bayes empirical Bayes.
struct MixtureGrid {
  struct Term {
    int number;
    double weight;
  };

  /// The classes from this one on are under positive selection.
  int first_positive;
  std::vector<std::vector<Term>> points;
};

/// A model on one alphabet.
struct Substitution {
  std::vector<Declaration> parameters;
  /// From a vector for each of those, and frequencies that sum to 1. Its mean rate must be 1.
  /// What a process may have for each branch, this one has for each mark.
  std::function<SubstitutionProcess(const ad::Values&, const ad::Value& frequencies)> process;
  std::vector<double> published_frequencies;
  int classes = 1;
  /// With the 0 of unmarked branches.
  int marks = 1;
  /// Optional, and like `process`: the classes that the grid mixes.
  std::function<std::pair<SubstitutionProcess, MixtureGrid>(const ad::Values&, const ad::Value&)>
      grid;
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
  /// If its classes are the categories of such rates, and are not split into them.
  std::optional<RateVariation> rates_of_classes;

  /// The same model under other names, with equal frequencies.
  SubstitutionModel with_equal_frequencies(std::string own_name,
                                           std::vector<std::string> own_aliases) const;
};

/// One class of sites, with these exchange rates: the upper triangle by rows.
SubstitutionProcess reversible_process(const ad::Value& exchange_rates,
                                       const ad::Value& frequencies);

/// Parameters that several models have.
Declaration declare_kappa(std::string meaning);
Declaration declare_rates(std::string meaning, std::vector<std::string> entry_names);
Declaration declare_class_weights(std::vector<double> defaults);
Declaration declare_codon_kappa();

/// Integers `[from, to]`, which are 1 for codons that differ in one place.
ad::Value codon_changes(int genetic_code);

/// The model of a PAML file of amino acid rates, which is read when it is first used.
SubstitutionModel paml_file_model(const std::string& path);

}  // namespace felsen
