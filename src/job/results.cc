#include "src/job/results.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "src/job/job.h"
#include "src/support/fail.h"

namespace felsen::job {
namespace {

using Json = nlohmann::ordered_json;

/// JSON holds only Unicode, so text that is not UTF-8 is taken to be Latin-1, which keeps its
/// bytes.
Json text_json(const std::string& text) {
  Json plain = text;
  try {
    if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; })) plain.dump();
    return plain;
  } catch (const Json::type_error&) {
    std::string converted;
    for (const unsigned char c : text) {
      if (c >= 0x80) converted += static_cast<char>(0xC0U | c >> 6U);
      converted += static_cast<char>(c >= 0x80 ? 0x80U | (c & 0x3FU) : c);
    }
    return converted;
  }
}

Json texts_json(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(text_json(text));
  return list;
}

Json number_json(double x, std::string_view key) {
  if (!std::isfinite(x)) fail("{} is beyond the range of numbers at these values", key);
  return x + 0.0;  // Minus zero is zero.
}

Json numbers_json(std::span<const double> numbers, std::string_view key) {
  Json list = Json::array();
  for (const double x : numbers) list.push_back(number_json(x, key));
  return list;
}

Json parameters_json(const Parameters& parameters, const std::string& key) {
  Json object = Json::object();
  for (const Parameter& parameter : parameters.list()) {
    const Json values = numbers_json(parameter.values, key + "." + parameter.name);
    object[text_json(parameter.name).get<std::string>()] = parameter.is_list ? values : values[0];
  }
  return object;
}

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
  for (const SitePlace& place : result.sites) {
    list.push_back(
        number_json((result.evaluation.sites[place.partition].*member)[place.site], key));
  }
  return list;
}

Json ancestral_states_json(const TreeResult& result) {
  const std::size_t nodes = result.tree.root() + 1 - result.tree.tip_names().size();
  Json all = Json::array();
  for (std::size_t node = 0; node < nodes; ++node) {
    Json& sites = all.emplace_back(Json::array());
    for (const SitePlace& place : result.sites) {
      const std::span posteriors(result.evaluation.sites[place.partition].ancestral_states);
      const std::size_t start = node * (posteriors.size() / nodes) + place.site * place.states;
      sites.push_back(numbers_json(posteriors.subspan(start, place.states), "ancestral_states"));
    }
  }
  return all;
}

Json start_result(std::size_t index) { return {{"format", kFormat}, {"tree_index", index}}; }

std::string line_of(const Json& object, bool is_indented) {
  return object.dump(is_indented ? 2 : -1) + "\n";
}

}  // namespace

std::vector<SitePlace> site_places(const std::vector<Partition>& partitions) {
  std::vector<SitePlace> places;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    const SitePatterns& patterns = partitions[i].patterns;
    for (std::size_t site = 0; site < patterns.pattern_of_site().size(); ++site) {
      places.push_back(
          {patterns.site_number(site), i, site, static_cast<std::size_t>(patterns.state_count())});
    }
  }
  std::ranges::sort(places, {}, &SitePlace::number);
  return places;
}

std::string to_json(const TreeResult& result, bool is_indented) {
  const auto& [index, tree, parameters, request, evaluation, sites] = result;
  Json object = start_result(index);
  if (!tree.name().empty()) object["tree_name"] = text_json(tree.name());
  object["log_likelihood"] = number_json(evaluation.log_likelihood, "log_likelihood");
  object["branches"] = texts_json(tree.branch_names());
  object["parents"] = tree.parents();
  object["parameters"] = parameters_json(parameters, "parameters");
  if (request.gradient) object["gradient"] = parameters_json(evaluation.gradient, "gradient");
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
  if (request.ancestral_states) object["ancestral_states"] = ancestral_states_json(result);
  return line_of(object, is_indented);
}

std::string error_json(std::size_t index, const std::string& message, bool is_indented) {
  Json object = start_result(index);
  object["error"] = text_json(message);
  return line_of(object, is_indented);
}

}  // namespace felsen::job
