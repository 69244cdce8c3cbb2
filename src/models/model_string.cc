// Model strings, as RAxML-NG and IQ-TREE write them.
#include <algorithm>
#include <set>

#include "felsen/model.h"
#include "src/models/families.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using Numbers = std::vector<double>;

/// What stands between plus signs: a name, then any lists in braces.
struct Term {
  std::string name;
  std::vector<std::string_view> lists;

  Numbers numbers(std::size_t list = 0) const {
    Numbers all;
    for (const std::string_view word : split(lists[list], "/, \t")) {
      const std::optional<double> number = parse_number(word);
      if (!number) fail("{} in the braces after {} is not a number", shown(word), shown(name));
      all.push_back(*number);
    }
    return all;
  }

  void allow_lists(std::size_t most) const {
    if (lists.size() > most) fail("{} has more values in braces than it takes", shown(name));
  }
};

std::vector<Term> split_terms(std::string_view text) {
  std::vector<Term> terms(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '+') {
      terms.emplace_back();
    } else if (text[i] == '{') {
      const std::size_t end = text.find('}', i);
      if (end == std::string_view::npos) fail("a brace is not closed");
      terms.back().lists.push_back(text.substr(i + 1, end - i - 1));
      i = end;
    } else if (terms.back().lists.empty()) {
      terms.back().name += text[i];
    } else if (!is_space(text[i])) {
      fail("{} follows a closing brace", shown(text.substr(i)));
    }
  }
  for (Term& term : terms) {
    term.name = std::string(trimmed(term.name));
    if (term.name.empty()) fail("a part has no name");
  }
  return terms;
}

class Parser {
 public:
  Parser(const Term& first, const std::filesystem::path& folder) {
    first.allow_lists(1);
    read_name(first.name, folder);
    if (first.lists.empty()) return;
    if (equal_ignoring_case(first.name, "PROTGTR") &&
        !parse_number(split(first.lists[0], "/,").at(0))) {
      model.substitution = (folder / first.lists[0]).string();
    } else {
      read_rates(first.numbers());
    }
  }

  void read_option(const Term& term) {
    const std::string name = to_upper(term.name);
    const auto is_one_of = [&](std::string_view names) {
      return std::ranges::count(split(names), name) > 0;
    };
    term.allow_lists(name[0] == 'R' ? 2 : 1);
    if (is_one_of("F FC FO FQ FE FU F1X4 F3X4")) {
      read_frequencies(name, term);
    } else if (is_one_of("I IO IU IC")) {
      claim("invariant sites");
      model.has_invariant = true;
      if (!term.lists.empty()) hold("invariant", term.numbers());
    } else if (is_one_of("ASC ASC_LEWIS")) {
      term.allow_lists(0);
      model.has_lewis_correction = true;
    } else if (!read_rate_variation(name, term)) {
      fail("+{} is not known; there are +F, +FO, +FQ, +FU, +F1X4, +F3X4, +I, +G, +GA, +W, +R, +ASC",
           term.name);
    }
  }

  Model model;

 private:
  void hold(const std::string& name, Numbers values) {
    model.values[name] = std::move(values);
    model.held.insert(name);
  }

  void claim(const char* what) {
    if (!claimed_.insert(what).second) fail("it sets {} twice", what);
  }

  void read_name(const std::string& name, const std::filesystem::path& folder) {
    const std::string upper = to_upper(name);
    model.substitution = name;
    if (upper.starts_with("MULTI") && (upper.ends_with("_MK") || upper.ends_with("_GTR"))) {
      const auto count = parse_count(std::string_view(upper).substr(5, upper.rfind('_') - 5));
      if (!count || *count > limits::kStates) fail("{} has no valid number of states", shown(name));
      model.state_count = static_cast<int>(*count);
      model.substitution = upper.ends_with("_MK") ? "Mk" : "GTR";
    } else if (upper == "MKV") {
      model.substitution = "Mk";
      model.has_lewis_correction = true;
    } else if (const Family* stem = find_family(upper.substr(0, upper.size() - 1));
               stem && stem->exchange == Exchange::kPublished &&
               (upper.back() == 'F' || upper.back() == 'X')) {
      // RAxML's WAGF and WAGX.
      model.substitution = stem->name;
      model.frequencies = upper.back() == 'F' ? Frequencies::kEmpirical : Frequencies::kEstimate;
    } else if (!find_family(name)) {
      std::error_code ignored;
      if (name.ends_with(".dat") || std::filesystem::exists(folder / name, ignored)) {
        model.substitution = (folder / name).string();
      }
    }
    family_of(model);
  }

  /// RAxML-NG also writes the rate of transversions, and IQ-TREE leaves out a last rate of 1.
  void read_rates(Numbers values) {
    const Family& family = family_of(model);
    if (family.exchange == Exchange::kOneKappa || family.exchange == Exchange::kTwoKappas) {
      if (values.size() == (family.exchange == Exchange::kOneKappa ? 2 : 3)) {
        const double transversions = values.front();
        values.erase(values.begin());
        for (double& value : values) value /= transversions;
      }
      hold("kappa", std::move(values));
    } else if (family.exchange == Exchange::kCodonChanges) {
      if (values.size() != 2) fail("GY94 takes two values, omega and kappa");
      hold("omega", {values[0]});
      hold("kappa", {values[1]});
    } else if (family.exchange == Exchange::kReversible ||
               family.exchange == Exchange::kUnrestricted) {
      const std::size_t count = values.size();
      if (count == 5 || count == 189 || (count == 11 && family.name == "UNREST")) {
        values.push_back(1);
      }
      hold("rates", std::move(values));
    } else if (family.exchange != Exchange::kEqual || values != Numbers{1}) {
      fail("{} takes no values in braces", family.name);
    }
  }

  void read_frequencies(const std::string& name, const Term& term) {
    claim("frequencies");
    // IQ-TREE says this of UNREST, whose frequencies follow from its rates.
    if (name == "FO" && term.lists.empty() &&
        family_of(model).exchange == Exchange::kUnrestricted) {
      return;
    }
    if (name == "FQ" || name == "FE") {
      model.frequencies = Frequencies::kEqual;
    } else if (name == "F1X4" || name == "F3X4") {
      model.frequencies = name == "F1X4" ? Frequencies::kF1x4 : Frequencies::kF3x4;
    } else if (!term.lists.empty()) {
      hold("frequencies", term.numbers());
    } else if (name == "FU") {
      fail("+FU needs the frequencies in braces");
    } else {
      model.frequencies = name == "FO" ? Frequencies::kEstimate : Frequencies::kEmpirical;
    }
    if (model.frequencies != Frequencies::kDefault) term.allow_lists(0);
    const std::string_view freed = family_of(model).with_frequencies;
    if (!freed.empty() && model.frequencies != Frequencies::kEqual) model.substitution = freed;
  }

  /// A letter, a number of categories, and for gamma an `m` for means or an `a` for medians.
  bool read_rate_variation(std::string_view name, const Term& term) {
    RateVariation kind = RateVariation::kGamma;
    if (name[0] == 'R' || name[0] == 'W') {
      kind = name[0] == 'R' ? RateVariation::kFree : RateVariation::kWeibull;
    } else if (name[0] != 'G') {
      return false;
    } else if (name.starts_with("GA")) {
      kind = RateVariation::kGammaMedian;
      name.remove_prefix(1);
    } else if (name.ends_with('A') || name.ends_with('M')) {
      if (name.ends_with('A')) kind = RateVariation::kGammaMedian;
      name.remove_suffix(1);
    }
    const std::optional<std::size_t> count = name.size() > 1 ? parse_count(name.substr(1)) : 4;
    if (!count) return false;
    if (*count < 1 || *count > limits::kCategories) {
      fail("categories must be from 1 to {}, and is {}", limits::kCategories, *count);
    }
    claim("rate variation");
    model.rate_variation = kind;
    model.categories = static_cast<int>(*count);
    if (term.lists.empty()) return true;
    if (kind == RateVariation::kFree) {
      read_free_rates(term, name.size() > 1);
    } else {
      hold("shape", term.numbers());
    }
    return true;
  }

  /// RAxML-NG writes the rates and then the weights; IQ-TREE a weight and a rate in turn.
  void read_free_rates(const Term& term, bool has_count) {
    Numbers rates = term.numbers();
    Numbers weights;
    if (term.lists.size() == 2) {
      weights = term.numbers(1);
    } else {
      const Numbers pairs = std::exchange(rates, {});
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        (i % 2 == 0 ? weights : rates).push_back(pairs[i]);
      }
    }
    if (!has_count) model.categories = static_cast<int>(rates.size());
    if (std::ssize(rates) != model.categories || weights.size() != rates.size()) {
      fail("+R takes {{RATES}}{{WEIGHTS}}, or a weight and a rate in turn, for each category");
    }
    hold("category_rates", std::move(rates));
    hold("category_weights", std::move(weights));
  }

  std::set<std::string> claimed_;
};

}  // namespace

Model Model::parse(std::string_view text, const std::filesystem::path& folder) {
  return at_place("the model " + shown(text), [&] {
    const std::vector<Term> terms = split_terms(text);
    for (const Term& term : terms) {
      if (std::ranges::any_of(term.lists, [](auto list) { return split(list, "/, \t").empty(); })) {
        fail("the braces after {} are empty", shown(term.name));
      }
    }
    Parser parser(terms[0], folder);
    for (std::size_t i = 1; i < terms.size(); ++i) parser.read_option(terms[i]);
    return parser.model;
  });
}

}  // namespace felsen
