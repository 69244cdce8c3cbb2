// A result in a few lines, for a terminal.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "felsen/report.h"
#include "src/report/describe.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using report::figure;

constexpr std::size_t kMostLines = 6;
constexpr std::size_t kMostEntries = 6;

using Limits = std::function<Interval(const Parameter&)>;

std::string line_of(std::string_view name, double value, Interval limits, int digits,
                    std::string_view unit = {}) {
  const bool has_limits = std::isfinite(limits.low) || std::isfinite(limits.high);
  return fmt::format("  {:<18} {}{}{}\n", name, figure(value, digits),
                     has_limits ? fmt::format(" (95%: {} to {})", figure(limits.low, digits),
                                              figure(limits.high, digits))
                                : "",
                     unit);
}

std::string within_limit(const std::vector<std::string>& lines, std::size_t most) {
  std::string text = join(
      {lines.begin(), lines.begin() + static_cast<std::ptrdiff_t>(std::min(most, lines.size()))},
      "");
  return lines.size() > most ? text + fmt::format("  and {} more\n", lines.size() - most) : text;
}

/// What was assumed, the outcome, the root's date or else the tree's length, and the other
/// estimates.
std::string summary_of(const JointModel& model, const Parameters& values,
                       const std::string& outcome, Interval of_root, const Limits& limits_of) {
  constexpr std::size_t kLongestSentence = 160;
  std::string text;
  for (const std::string& sentence : report::assumptions_of(model)) {
    const std::size_t end = sentence.size() > kLongestSentence
                                ? sentence.rfind(';', kLongestSentence)
                                : std::string::npos;
    text += end == std::string::npos ? sentence + "\n" : sentence.substr(0, end) + "; and more.\n";
  }
  text += outcome + "\n";
  const std::vector<double>& first = values.list()[0].values;
  if (const std::optional<double> date = model.root_date(values)) {
    text += line_of("root_date", *date, of_root, 6);
  } else if (model.time_tree) {
    text += line_of("root height", first.back(), of_root, 4);
  } else {
    text += line_of("tree length", std::reduce(first.begin(), first.end()), of_root, 4,
                    " substitutions per site");
  }
  std::vector<std::string> lines;
  for (std::size_t position = 1; position < values.list().size(); ++position) {
    const Parameter& own = values.list()[position];
    if (!own.is_free() && model.table[position].role == Role::kClockRate) {
      lines.push_back(
          line_of(own.name, own.values[0], {}, 3, report::unit_of(model, position) + ", held"));
    }
    if (!own.is_free() || own.values.size() > kMostEntries) continue;
    if (!own.is_list) {
      lines.push_back(
          line_of(own.name, own.values[0], limits_of(own), 3, report::unit_of(model, position)));
      continue;
    }
    const std::vector<std::string>& names = model.table[position].entry_names;
    std::vector<std::string> entries;
    for (std::size_t i = 0; i < own.values.size(); ++i) {
      entries.push_back((i < names.size() ? names[i] + " " : "") + figure(own.values[i], 3));
    }
    lines.push_back(fmt::format("  {:<18} {}\n", own.name, join(entries)));
  }
  return text + within_limit(lines, kMostLines);
}

std::string name_of(const Fit& fitted) {
  const std::vector<Partition>& partitions = fitted.posterior.likelihood().partitions();
  return partitions[0].model.name() + (partitions.size() > 1 ? ", ..." : "");
}

}  // namespace

std::string to_summary(const Fit& fitted) {
  const JointModel& model = JointModel::of(fitted.posterior);
  const auto margin_of = [&](const std::string& name) {
    const Parameter* errors = fitted.standard_errors ? fitted.standard_errors->find(name) : nullptr;
    return 1.96 * (errors ? errors->values.back() : std::nan(""));
  };
  const double root = fitted.root_date.value_or(fitted.parameters.list()[0].values.back());
  const double margin = model.time_tree ? margin_of(model.table[0].name) : std::nan("");
  return summary_of(
      model, fitted.parameters,
      fmt::format("The log-likelihood is {:.3f}, and BIC {:.2f}{}.", fitted.log_likelihood,
                  fitted.criteria.bic, fitted.converged ? "" : "; it has not converged"),
      {root - margin, root + margin}, [&](const Parameter& own) {
        const double value = own.values[0];
        return Interval{value - margin_of(own.name), value + margin_of(own.name)} &
               range_of(own.domain);
      });
}

std::string to_summary(const Sample& sampled) {
  if (!sampled.means) return "Nothing was drawn.\n";
  const JointModel& model = JointModel::of(sampled.posterior);
  const auto limits_of = [&](const std::string& name) {
    const auto found = sampled.summaries.find(name);
    return found == sampled.summaries.end()
               ? Interval()
               : Interval{found->second.back().q025, found->second.back().q975};
  };
  const std::string root = model.root_date(*sampled.means) ? "root_date"
                           : model.time_tree               ? model.table[0].name
                                                           : "tree_length";
  return summary_of(model, *sampled.means, fmt::format("Means of {} draws:", sampled.draws.total()),
                    limits_of(root), [&](const Parameter& own) { return limits_of(own.name); });
}

std::string to_summary(const Dating& dating) {
  const std::size_t outliers = dating.outliers.size();
  return summary_of(JointModel::of(dating.posterior), dating.posterior.parameters(),
                    dating.draws.empty() ? "The run was interrupted, so these are guesses:"
                    : !dating.has_signal ? "There is no temporal signal, so these are guesses:"
                                         : fmt::format("Dates set aside: {}. Dates estimated: {}.",
                                                       outliers, dating.tip_dates.size()),
                    dating.date_intervals.back(), [&](const Parameter& own) {
                      const auto found = dating.intervals.find(own.name);
                      return found == dating.intervals.end() ? Interval() : found->second[0];
                    });
}

std::string to_summary(std::span<const ComparedModel> models) {
  std::vector<std::string> lines;
  for (const auto& [fitted, tests] : models) {
    std::vector<std::string> values;
    for (const NestedTest& test : tests)
      values.push_back(fmt::format("{:.2g} against {}", test.p_value, test.null));
    lines.push_back(fmt::format("  {:<5} {:<18} {:>14.3f} {:>12.2f}  {}\n", lines.size(),
                                name_of(fitted), fitted.log_likelihood, fitted.criteria.bic,
                                join(values)));
  }
  return fmt::format("  {:<24} {:>14} {:>12}  p-values\n", "model", "log-likelihood", "BIC") +
         within_limit(lines, 2 * kMostLines);
}

std::string to_summary(std::span<const ComparedTree> trees, std::span<const std::size_t> numbers) {
  if (numbers.size() != trees.size())
    fail("{} trees cannot have {} numbers", trees.size(), numbers.size());
  std::vector<std::size_t> order(trees.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return trees[i].fit.log_likelihood; });
  std::vector<std::string> lines;
  for (const std::size_t i : order) {
    const auto& [fitted, tests] = trees[i];
    lines.push_back(fmt::format("  {:<6} {:>14.3f} {:>7} {:>7} {:>7}\n", numbers[i],
                                fitted.log_likelihood, figure(tests.bp, 3), figure(tests.sh, 3),
                                figure(tests.au, 3)));
  }
  return fmt::format("  {:<6} {:>14} {:>7} {:>7} {:>7}\n", "tree", "log-likelihood", "bp", "sh",
                     "au") +
         within_limit(lines, 2 * kMostLines);
}

}  // namespace felsen
