// GTR with some of its six rates tied: the TPM, TIM and TVM families.

#include <algorithm>
#include <array>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// For A-C, A-G, A-T, C-G, C-T and G-T in turn: which rate it takes.
using Classes = std::vector<std::int64_t>;

Substitution tied_rates(const Classes& classes) {
  constexpr std::array kPairs = {"A-C", "A-G", "A-T", "C-G", "C-T", "G-T"};
  std::vector<std::string> members(std::ranges::max(classes) + 1);
  for (std::size_t pair = 0; pair < kPairs.size(); ++pair) {
    std::string& own = members[classes[pair]];
    own.append(own.empty() ? "" : "=").append(kPairs.at(pair));
  }
  Declaration rates = declare_rates("at any scale: " + join(members), members);
  rates.unit_entry = classes.back();
  return {{rates}, [classes](const ad::Values& x, const ad::Value& frequencies) {
            return reversible_process(gather(x[0], ad::indices(classes)), frequencies);
          }};
}

/// IQ-TREE leaves out the rate of G-T, which is 1.
NamedNumbers read_braces(const Classes& classes, std::vector<double> numbers) {
  if (std::ssize(numbers) == std::ranges::max(classes)) {
    numbers.insert(numbers.begin() + classes.back(), 1);
  }
  return {{"rates", numbers}};
}

/// Each stem with each suffix.
std::vector<std::string> spellings(const std::vector<std::string>& stems,
                                   std::vector<std::string> suffixes, bool has_plain) {
  if (has_plain) suffixes.insert(suffixes.begin(), "");
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const std::string& suffix : suffixes) names.push_back(stem + suffix);
  }
  return names;
}

}  // namespace

void add_tied_rates(Catalog& catalog) {
  // As in IQ-TREE, the plain name has equal frequencies if there are three rates.
  const auto add = [&](const std::vector<std::string>& stems, const Classes& classes) {
    const bool is_plain_equal = std::ranges::max(classes) == 2;
    const auto unequal = spellings(stems, {"u", "uf"}, !is_plain_equal);
    const auto equal = spellings(stems, {"e", "ef"}, is_plain_equal);
    const SubstitutionModel model{
        .name = unequal[0],
        .aliases = {unequal.begin() + 1, unequal.end()},
        .summary = "GTR with tied rates",
        .for_alphabet = [classes](const Alphabet&) { return tied_rates(classes); },
        .read_braces = std::bind_front(read_braces, classes)};
    catalog.substitution.push_back(
        model.with_equal_frequencies(equal[0], {equal.begin() + 1, equal.end()}));
    catalog.substitution.push_back(model);
  };
  add({"K3P", "K81", "TPM1"}, {0, 1, 2, 2, 1, 0});
  add({"TPM2"}, {0, 1, 0, 2, 1, 2});
  add({"TPM3"}, {0, 1, 2, 0, 1, 2});
  add({"TIM", "TIM1"}, {0, 1, 2, 2, 3, 0});
  add({"TIM2"}, {0, 1, 0, 2, 3, 2});
  add({"TIM3"}, {0, 1, 2, 0, 3, 2});
  add({"TVM"}, {0, 1, 2, 3, 1, 4});
}

}  // namespace felsen
