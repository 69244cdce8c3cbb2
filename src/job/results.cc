#include "src/job/results.h"

#include "felsen/io.h"
#include "src/job/job.h"
#include "src/job/json.h"
#include "src/phylo/alphabet.h"

namespace felsen::job {
namespace {

Json texts_json(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(to_utf8(text));
  return list;
}

/// For a figure that need not exist.
Json number_or_null(double x) { return std::isfinite(x) ? Json(x + 0.0) : Json(); }

Json matrix_json(const LabelledMatrix& matrix, std::string_view key) {
  const std::size_t size = matrix.labels.size();
  Json rows = Json::array();
  for (std::size_t i = 0; i < size; ++i) {
    rows.push_back(numbers_json(std::span(matrix.entries).subspan(i * size, size), key));
  }
  return {{"labels", texts_json(matrix.labels)}, {"matrix", std::move(rows)}};
}

Json by_site_json(const TreeResult& result, std::vector<double> SiteResults::* member,
                  std::string_view key) {
  Json list = Json::array();
  for (const SitePlace& place : result.likelihood.sites()) {
    const std::vector<double>& own = result.evaluation.sites[place.partition].*member;
    list.push_back(own.empty() ? Json() : number_json(own[place.site], key));
  }
  return list;
}

Json site_classes_json(const TreeResult& result) {
  const Likelihood& likelihood = result.likelihood;
  Json list = Json::array();
  for (const SitePlace& place : likelihood.sites()) {
    const std::span own(result.evaluation.sites[place.partition].classes);
    const std::size_t classes =
        own.size() / likelihood.partitions()[place.partition].patterns.pattern_of_site().size();
    list.push_back(numbers_json(own.subspan(place.site * classes, classes), "site_classes"));
  }
  return list;
}

Json ancestral_states_json(const TreeResult& result) {
  const std::size_t nodes = result.tree.root() + 1 - result.tree.tip_names().size();
  const std::vector<SitePlace> places = result.likelihood.sites();
  Json all = Json::array();
  for (std::size_t node = 0; node < nodes; ++node) {
    Json& sites = all.emplace_back(Json::array());
    for (const SitePlace& place : places) {
      const std::span posteriors(result.evaluation.sites[place.partition].ancestral_states);
      const std::size_t states =
          result.likelihood.partitions()[place.partition].patterns.state_count();
      const std::size_t start = node * (posteriors.size() / nodes) + place.site * states;
      sites.push_back(numbers_json(posteriors.subspan(start, states), "ancestral_states"));
    }
  }
  return all;
}

Json start_result(std::size_t index, const std::string& tree_name = {}) {
  Json object = {{"format", kFormat}, {"tree_index", index}};
  if (!tree_name.empty()) object["tree_name"] = to_utf8(tree_name);
  return object;
}

void add_tree(const Tree& tree, Json& object) {
  object["branches"] = texts_json(tree.branch_names());
  object["parents"] = tree.parents();
}

Json evaluation_json(const TreeResult& result) {
  const auto& [index, tree, likelihood, parameters, request, evaluation, root_date] = result;
  Json object = start_result(index, tree.name());
  object["log_likelihood"] = number_json(evaluation.log_likelihood, "log_likelihood");
  if (evaluation.log_prior) object["log_prior"] = number_json(*evaluation.log_prior, "log_prior");
  if (root_date) object["root_date"] = number_json(*root_date, "root_date");
  add_tree(tree, object);
  object["parameters"] = parameters_json(parameters, "parameters");
  if (request.gradient) object["gradient"] = parameters_json(evaluation.gradient, "gradient");
  if (evaluation.prior_gradient) {
    object["prior_gradient"] = parameters_json(*evaluation.prior_gradient, "prior_gradient");
  }
  if (request.direction) object["hvp"] = parameters_json(evaluation.hvp, "hvp");
  if (request.hessian) object["hessian"] = matrix_json(evaluation.hessian, "hessian");
  if (request.score_products) {
    object["score_products"] = matrix_json(evaluation.score_products, "score_products");
  }
  if (request.site_log_likelihoods) {
    object["site_log_likelihoods"] =
        by_site_json(result, &SiteResults::log_likelihoods, "site_log_likelihoods");
  }
  if (request.site_rates) {
    object["site_rates"] = by_site_json(result, &SiteResults::rates, "site_rates");
  }
  if (request.site_classes) object["site_classes"] = site_classes_json(result);
  if (request.positive_selection) {
    object["positive_selection"] =
        by_site_json(result, &SiteResults::positive_selection, "positive_selection");
  }
  if (request.ancestral_states) object["ancestral_states"] = ancestral_states_json(result);
  return object;
}

Json numbers_or_nulls(std::span<const double> numbers) {
  Json list = Json::array();
  for (const double x : numbers) list.push_back(number_or_null(x));
  return list;
}

void add_support(const BranchSupport& support, Json& object) {
  for (const auto& [key, values] :
       {std::pair("sh_alrt", &support.sh_alrt), std::pair("abayes", &support.abayes),
        std::pair("bootstrap", &support.bootstrap), std::pair("transfer", &support.transfer)}) {
    if (!values->empty()) object["support"][key] = numbers_or_nulls(*values);
  }
}

Json fit_json(std::size_t index, const Fit& fitted, const FitOptions& asked) {
  const Posterior& posterior = fitted.posterior;
  const Request request = fitted.evaluation ? asked.request : Request();
  const PosteriorEvaluation at = fitted.evaluation ? *fitted.evaluation : posterior.evaluate();
  Json object = evaluation_json({index, posterior.tree(), posterior.likelihood(), fitted.parameters,
                                 request, at, fitted.root_date});
  object["tree"] = to_utf8(to_newick(fitted.tree));
  object["converged"] = fitted.converged;
  object["iterations"] = fitted.iterations;
  Json errors = fitted.standard_errors ? Json::object() : Json();
  const Parameters listed = fitted.standard_errors.value_or(Parameters());
  for (const Parameter& parameter : listed.list()) {
    errors[to_utf8(parameter.name)] = shaped_like(parameter, numbers_or_nulls(parameter.values));
  }
  object["standard_errors"] = std::move(errors);
  object["notes"] = texts_json(fitted.notes);
  object["free_parameters"] = fitted.criteria.free_parameters;
  object["aic"] = number_or_null(fitted.criteria.aic);
  object["aicc"] = number_or_null(fitted.criteria.aicc);
  object["bic"] = number_or_null(fitted.criteria.bic);
  add_support(fitted.support, object);
  if (asked.support) object["seed"] = asked.seed;
  return object;
}

/// With the type of the data that they read.
void add_models(const Likelihood& likelihood, Json& object) {
  for (const Partition& partition : likelihood.partitions()) {
    const std::string name = to_utf8(partition.name);
    (name.empty() ? object["model"] : object["partition_models"][name]) =
        to_utf8(partition.model.name());
    (name.empty() ? object["type"] : object["partition_types"][name]) =
        name_of(partition.patterns.alphabet().type);
  }
}

Json distribution_json(const Distribution& distribution) {
  Json object = {{"distribution", Distribution::names()[distribution.kind]}};
  const std::vector<std::string>& keys = Distribution::keys(distribution.kind);
  const std::vector<double>& arguments = distribution.arguments;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    object[keys[i]] = arguments.size() > keys.size() ? Json(arguments) : Json(arguments[i]);
  }
  return object;
}

/// `summaries` has one for each entry.
Json summary_json(const Parameter& like, const std::vector<Summary>& summaries) {
  Json object;
  for (const auto& [key, figure] :
       {std::pair("mean", &Summary::mean), std::pair("sd", &Summary::sd),
        std::pair("q025", &Summary::q025), std::pair("q975", &Summary::q975),
        std::pair("ess", &Summary::ess), std::pair("r_hat", &Summary::r_hat)}) {
    Json list;
    for (const Summary& summary : summaries) list.push_back(number_or_null(summary.*figure));
    object[key] = shaped_like(like, std::move(list));
  }
  return object;
}

Json summaries_json(const Sample& sampled) {
  std::vector<Parameter> figures = sampled.posterior.parameters().list();
  figures.insert(figures.end(), {{"root_date"}, {"tree_length"}});
  Json object = Json::object();
  for (const Parameter& figure : figures) {
    const auto found = sampled.summaries.find(figure.name);
    if (found != sampled.summaries.end())
      object[to_utf8(figure.name)] = summary_json(figure, found->second);
  }
  return object;
}

void add_tree_prior(const Posterior& posterior, Json& object) {
  if (const auto name = posterior.tree_prior()) object["tree_prior"] = {{"model", *name}};
  for (const auto& [name, value] : posterior.constants()) object["tree_prior"][name] = value;
}

Json interval_json(Interval interval) {
  return Json::array({number_or_null(interval.low), number_or_null(interval.high)});
}

/// Each member of an object has a line, and each list takes one.
std::string indented(const Json& value, std::size_t depth) {
  if (!value.is_object() || value.empty()) return value.dump();
  std::vector<std::string> members;
  for (const auto& member : value.items()) {
    members.push_back(std::string(depth + 2, ' ') + Json(member.key()).dump() + ": " +
                      indented(member.value(), depth + 2));
  }
  return fmt::format("{{\n{}\n{}}}", join(members, ",\n"), std::string(depth, ' '));
}

std::string line_of(const Json& object, bool is_indented) {
  return (is_indented ? indented(object, 0) : object.dump()) + "\n";
}

}  // namespace

std::string to_json(const TreeResult& result, bool is_indented) {
  return line_of(evaluation_json(result), is_indented);
}

std::string to_json(std::size_t index, const Fit& fitted, const FitOptions& asked,
                    bool is_indented) {
  return line_of(fit_json(index, fitted, asked), is_indented);
}

std::string to_json(const Search& found, FitOptions asked, bool is_indented) {
  asked.seed = found.seed;
  Json object = fit_json(0, found.fit, asked);
  add_models(found.fit.posterior.likelihood(), object);
  object["seed"] = found.seed;
  object["start_log_likelihoods"] = numbers_json(found.start_log_likelihoods, "a start's value");
  if (!found.replicates.empty()) object["replicates"] = found.replicates.size();
  return line_of(object, is_indented);
}

std::string to_json(std::size_t index, const ComparedModel& model, const FitOptions& asked,
                    bool is_indented) {
  Json object = fit_json(0, model.fit, asked);
  object["model_index"] = index;
  add_models(model.fit.posterior.likelihood(), object);
  object["tests"] = Json::array();
  for (const auto& [null, degrees, p_value] : model.tests) {
    object["tests"].push_back({{"null", null}, {"degrees", degrees}, {"p_value", p_value}});
  }
  return line_of(object, is_indented);
}

std::string to_json(std::size_t index, const ComparedTree& tree, const FitOptions& asked,
                    bool is_indented) {
  Json object = fit_json(index, tree.fit, asked);
  object["seed"] = asked.seed;
  object["bp"] = number_or_null(tree.tests.bp);
  object["sh"] = number_or_null(tree.tests.sh);
  object["au"] = number_or_null(tree.tests.au);
  return line_of(object, is_indented);
}

std::string to_json(std::size_t index, const Sample& sampled, bool is_indented) {
  const Posterior& posterior = sampled.posterior;
  Json object = start_result(index, posterior.tree().name());
  object["seed"] = sampled.options.seed;
  object["method"] = method_names()[static_cast<int>(sampled.options.method)];
  for (const auto& rows : sampled.draws.chains) object["draws"].push_back(rows.size());
  if (sampled.divergences) object["divergences"] = *sampled.divergences;
  if (sampled.elbo) object["elbo"] = number_or_null(*sampled.elbo);
  add_tree(posterior.tree(), object);
  if (sampled.means) {
    if (const auto date = posterior.root_date(*sampled.means)) object["root_date"] = *date;
    object["parameters"] = parameters_json(*sampled.means, "parameters");
  }
  add_tree_prior(posterior, object);
  object["priors"] = Json::object();
  for (const auto& [label, distribution] : sampled.priors) {
    object["priors"][to_utf8(label)] = distribution_json(distribution);
  }
  object["summary"] = summaries_json(sampled);
  object["notes"] = texts_json(sampled.notes);
  return line_of(object, is_indented);
}

std::string to_json(const Dating& dating, std::uint64_t seed, bool is_indented) {
  Json object = start_result(0);
  object["root_date"] = number_json(dating.dates.back(), "root_date");
  object["temporal_signal"] = dating.has_signal;
  add_tree(dating.tree, object);
  object["tree"] = to_utf8(to_newick(dating.tree));
  object["parameters"] = parameters_json(dating.posterior.parameters(), "parameters");
  object["intervals"]["root_date"] = interval_json(dating.date_intervals.back());
  for (const Parameter& parameter : dating.posterior.parameters().list()) {
    if (!dating.intervals.contains(parameter.name)) continue;
    Json list;
    for (const Interval interval : dating.intervals.at(parameter.name))
      list.push_back(interval_json(interval));
    object["intervals"][to_utf8(parameter.name)] = shaped_like(parameter, std::move(list));
  }
  object["outliers"] = texts_json(dating.outliers);
  object["tip_dates"] = Json::object();
  for (const auto& [name, date] : dating.tip_dates) object["tip_dates"][to_utf8(name)] = date;
  add_models(dating.posterior.likelihood(), object);
  add_tree_prior(dating.posterior, object);
  object["seed"] = seed;
  object["notes"] = texts_json(dating.notes);
  return line_of(object, is_indented);
}

std::string error_json(std::size_t index, const std::string& message, bool is_indented) {
  Json object = start_result(index);
  object["error"] = to_utf8(message);
  return line_of(object, is_indented);
}

}  // namespace felsen::job
