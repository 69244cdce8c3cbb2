// Model strings, as RAxML-NG and IQ-TREE write them.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "felsen/model.h"
#include "src/models/catalog.h"
#include "src/models/frequencies.h"
#include "src/models/profiles.h"
#include "src/models/rates/invariant.h"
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

/// What `name` has in place of the `#` in `spelling`, if that is nothing or a count.
std::optional<std::string_view> digits_in(std::string_view name, std::string_view spelling) {
  const std::size_t mark = spelling.find('#');
  if (name.size() + 1 < spelling.size() || !name.starts_with(spelling.substr(0, mark)) ||
      !name.ends_with(spelling.substr(mark + 1))) {
    return std::nullopt;
  }
  const std::string_view digits = name.substr(mark, name.size() + 1 - spelling.size());
  return digits.empty() || parse_count(digits) ? std::optional(digits) : std::nullopt;
}

class Parser {
 public:
  Parser(const Term& first, const std::filesystem::path& folder) {
    first.allow_lists(1);
    read_name(first.name, folder);
    if (first.lists.empty()) return;
    if (equal_ignoring_case(first.name, "PROTGTR") &&
        !std::ranges::all_of(split(first.lists[0], "/, \t"),
                             [](auto word) { return parse_number(word).has_value(); })) {
      model.substitution = (folder / first.lists[0]).string();
      return;
    }
    const SubstitutionModel named = substitution_model_of(model);
    if (!named.read_braces) fail("{} takes no values in braces", named.name);
    hold(named.read_braces(first.numbers()));
  }

  void read_option(const Term& term) {
    const std::string name = to_upper(term.name);
    const auto is_one_of = [&](std::string_view names) {
      return std::ranges::count(split(names), name) > 0;
    };
    if (read_rate_variation(name, term) || read_mixture(name, term)) return;
    if (is_one_of("F FC FO FQ FE FU F1X4 F3X4")) {
      read_frequencies(name, term);
    } else if (is_one_of("I IO IU IC")) {
      read_invariant(name, term);
    } else if (is_one_of("ASC ASC_LEWIS")) {
      claim("ascertainment");
      term.allow_lists(0);
      model.has_lewis_correction = true;
    } else if (is_one_of("ASC_FELS ASC_STAM")) {
      read_constant_sites(name, term);
    } else if (is_one_of("B BU")) {
      // RAxML-NG's mark for a partition that has a rate of its own, as every one has here.
      if (!term.lists.empty() && term.numbers() != Numbers{1}) {
        fail("+{} with a rate is for a partition file; elsewhere give a relative_rate", term.name);
      }
    } else {
      fail(
          "+{} is not known; there are +F, +FO, +FQ, +FU, +F1X4, +F3X4, +I, +IC, +G, +GA, +W, +R, "
          "+ASC, +ASC_FELS, +ASC_STAM, +B, profiles such as +C20, and selections such as +M8",
          term.name);
    }
    term.allow_lists(1);
  }

  /// IQ-TREE's weights of categories are shares of all sites, the invariant ones included.
  void finish() {
    const auto invariant = model.values.find(declare_invariant().name);
    if (invariant == model.values.end()) return;
    for (const Declaration& own : rate_model_of(model).declare(1)) {
      if (own.domain != Domain::kSimplex || !model.values.contains(own.name)) continue;
      Numbers& weights = model.values[own.name];
      const double total = std::reduce(weights.begin(), weights.end());
      if (std::abs(total / (1 - invariant->second[0]) - 1) > 0.01) continue;
      for (double& weight : weights) weight /= total;
    }
  }

  Model model;

 private:
  void hold(const NamedNumbers& given) {
    for (const auto& [name, values] : given) {
      model.values[name] = values;
      model.held.insert(name);
    }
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
    } else if (std::ranges::count(profile_set_names(), upper) > 0) {
      // As in IQ-TREE. A later part may set other rates.
      claim("profiles");
      model.substitution = "Poisson";
      model.profile_set = upper;
      model.rate_variation = RateVariation::kGamma;
    } else if (upper == "MKV") {
      model.substitution = "Mk";
      model.has_lewis_correction = true;
    } else if (const SubstitutionModel* stem =
                   find_substitution_model(upper.substr(0, upper.size() - 1));
               stem && stem->frequencies == Frequencies::kModel &&
               (upper.back() == 'F' || upper.back() == 'X')) {
      // RAxML's WAGF and WAGX.
      model.substitution = stem->name;
      model.frequencies = upper.back() == 'F' ? Frequencies::kEmpirical : Frequencies::kEstimate;
    } else if (!find_substitution_model(name)) {
      std::error_code ignored;
      if (name.ends_with(".dat") || std::filesystem::exists(folder / name, ignored)) {
        model.substitution = (folder / name).string();
      }
    }
    substitution_model_of(model);
  }

  /// IQ-TREE writes it twice for some models.
  void read_invariant(const std::string& name, const Term& term) {
    model.has_invariant = true;
    if (term.lists.empty() && name != "IC") return;
    const NamedNumbers given = {
        {declare_invariant().name, term.lists.empty() ? Numbers() : term.numbers()}};
    if (std::ranges::count(model.values, *given.begin()) == 0) claim("invariant sites");
    model.counts_invariant = term.lists.empty();
    if (!term.lists.empty()) hold(given);
  }

  void read_constant_sites(const std::string& name, const Term& term) {
    claim("ascertainment");
    if (!term.lists.empty()) model.constant_sites = term.numbers();
    if (term.lists.empty() || (name == "ASC_FELS") != (model.constant_sites.size() == 1)) {
      fail(
          "+ASC_FELS takes the number of constant sites in braces, and +ASC_STAM one for each "
          "state");
    }
  }

  void read_frequencies(const std::string& name, const Term& term) {
    claim("frequencies");
    const SubstitutionModel named = substitution_model_of(model);
    // IQ-TREE writes a bare +FU for a model's own.
    if (name == "FU" && term.lists.empty()) return;
    if (name == "FQ" || name == "FE") {
      model.frequencies = Frequencies::kEqual;
    } else if (name == "F1X4" || name == "F3X4") {
      model.frequencies = name == "F1X4" ? Frequencies::kF1x4 : Frequencies::kF3x4;
    } else if (!term.lists.empty()) {
      hold(given_frequencies(term.numbers()));
    } else {
      model.frequencies = name == "FO" ? Frequencies::kEstimate : Frequencies::kEmpirical;
    }
    if (model.frequencies != Frequencies::kDefault) term.allow_lists(0);
    const std::string& freed = named.with_frequencies;
    if (!freed.empty() && model.frequencies != Frequencies::kEqual) model.substitution = freed;
  }

  bool read_mixture(const std::string& name, const Term& term) {
    const bool is_selection = find_selection_model(name) || name == kOneOmega;
    if (!is_selection && std::ranges::count(profile_set_names(), name) == 0) return false;
    claim(is_selection ? "the selection" : "profiles");
    term.allow_lists(0);
    (is_selection ? model.selection : model.profile_set) = term.name;
    substitution_model_of(model);
    return true;
  }

  bool read_rate_variation(std::string_view name, const Term& term) {
    const std::vector<RateModel>& all = catalog().rate_variation;
    for (std::size_t kind = 0; kind < all.size(); ++kind) {
      for (const std::string& spelling : all[kind].spellings) {
        const std::optional<std::string_view> digits = digits_in(name, spelling);
        if (!digits) continue;
        claim("rate variation");
        std::optional<int> count;
        if (!digits->empty()) count = checked_categories(parse_count(*digits).value());
        std::vector<Numbers> lists;
        while (lists.size() < term.lists.size()) lists.push_back(term.numbers(lists.size()));
        if (!lists.empty()) hold(all[kind].read_braces(std::move(lists), count));
        model.rate_variation = static_cast<RateVariation>(kind);
        model.categories = count.value_or(model.categories);
        return true;
      }
    }
    return false;
  }

  std::set<std::string> claimed_;
};

}  // namespace

Model Model::parse(std::string_view text, const std::filesystem::path& folder) {
  for (const bool is_corrected : {false, true}) {
    const Model chosen{.substitution = std::string(kChosenModel),
                       .has_lewis_correction = is_corrected};
    if (equal_ignoring_case(trimmed(text), chosen.name())) return chosen;
  }
  return at_place("the model " + shown(text), [&] {
    const std::vector<Term> terms = split_terms(text);
    for (const Term& term : terms) {
      if (std::ranges::any_of(term.lists, [](auto list) { return split(list, "/, \t").empty(); })) {
        fail("the braces after {} are empty", shown(term.name));
      }
    }
    Parser parser(terms[0], folder);
    for (std::size_t i = 1; i < terms.size(); ++i) parser.read_option(terms[i]);
    parser.finish();
    return parser.model;
  });
}

}  // namespace felsen
