#include "python/native/flat_function.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "felsen/ad.h"

namespace felsen::python {
namespace {

using ad::Value;
using ad::Values;

/// How far a probability may lie outside its range, as after a matrix exponential in float32.
constexpr double kSlack = 1e-4;

bool is_in_domain(Parameter parameter, const Value& x) {
  parameter.values = x.to_vector();
  try {
    parameter.validate();
  } catch (const InputError&) {
    return false;
  }
  return true;
}

bool is_part_of_a_process(const std::string& name, const Value& x) {
  const std::span numbers = x.doubles();
  const std::size_t width = x.shape()[x.rank() - 1];
  for (std::size_t row = 0; row * width < numbers.size(); ++row) {
    double total = 0;
    for (std::size_t i = 0; i < width; ++i) {
      const double number = numbers[row * width + i];
      if (name == "rate_matrices" && i == row % width) continue;
      if (!(number >= (name == "transitions" || name == "partials" ? -kSlack : 0))) return false;
      total = name == "partials" ? std::max(total, number) : total + number;
    }
    if (name == "transitions" || name == "partials" ? total > 1 + kSlack : std::isinf(total))
      return false;
  }
  return true;
}

/// With zeros for the rows of a topology that stand for no branch.
Value padded(const Value& by_branch, std::int64_t rows) {
  const std::int64_t missing = rows - by_branch.shape()[0];
  if (missing == 0) return by_branch;
  return ad::concat({by_branch, ad::zeros(ad::Shape{missing} + by_branch.shape().slice(1))});
}

/// They are one matrix, one for each class, or `[branch, class]` with one class or all.
void set_rate_matrices(const Value& matrices, std::int64_t rows, SubstitutionProcess& process) {
  const ad::Shape& shape = matrices.shape();
  process.rate_matrices = matrices;
  if (shape.rank() == 3) process.matrix = ad::arange(shape[0]);
  if (shape.rank() < 4) return;
  const std::int64_t classes = process.weights.shape()[0];
  std::vector<std::int64_t> chosen;
  for (std::int64_t i = 0; i < rows * classes; ++i) {
    chosen.push_back(std::min(i / classes, shape[0] - 1) * shape[1] + i % shape[1]);
  }
  process.matrix = ad::indices(chosen, {rows, classes});
  process.rate_matrices = reshape(matrices, {shape[0] * shape[1], shape[2], shape[3]});
}

}  // namespace

FlatFunction FlatFunction::of_parameters(const Posterior& posterior, bool is_prior,
                                         const Shapes& shapes) {
  const auto body = [posterior, is_prior](const Value& topology, const Inputs& inputs) {
    Values all;
    for (const Parameter& own : posterior.parameters().list()) {
      const auto given = inputs.find(own.name);
      all.push_back(given == inputs.end() ? ad::tensor(own.values)
                                          : reshape(given->second, {given->second.shape().size()}));
    }
    if (is_prior) return posterior.log_prior(all);
    return posterior.parameters().find("heights") ? posterior.log_likelihood(all)
                                                  : posterior.likelihood()(topology, all);
  };
  for (const Parameter& own : posterior.parameters().list()) {
    if (!shapes.contains(own.name)) own.validate();
  }
  return {shapes, body, [posterior](const std::string& name, const Value& x) {
            const Parameters& all = posterior.parameters();
            return is_in_domain(all.list()[all.select(name).position], x);
          }};
}

FlatFunction FlatFunction::of_process(const Pruning& pruning, std::int64_t classes,
                                      const Shapes& shapes) {
  const auto body = [pruning, classes](const Value& topology, const Inputs& inputs) {
    const auto input_or = [&](const std::string& name, double each) {
      return inputs.contains(name) ? inputs.at(name) : ad::tensor(std::vector(classes, each));
    };
    const std::int64_t rows = topology.shape()[0];
    const std::int64_t states = pruning.patterns().state_count();
    SubstitutionProcess rates{.frequencies = inputs.at("frequencies"),
                              .rates = input_or("rates", 1),
                              .weights = input_or("weights", 1.0 / classes)};
    Process process;
    if (inputs.contains("transitions")) {
      const Value& given = inputs.at("transitions");
      process = {padded(reshape(given, {given.shape()[0], classes, states, states}), rows),
                 rates.root()};
    } else {
      set_rate_matrices(inputs.at("rate_matrices"), rows, rates);
      process = rates.along(padded(inputs.at("branch_lengths"), rows));
    }
    return (inputs.contains("partials") ? pruning.with_partials(inputs.at("partials")) : pruning)
        .log_likelihood(slice(topology, 0, 3, 1), process);
  };
  return {shapes, body, is_part_of_a_process};
}

FlatFunction::FlatFunction(const Shapes& shapes, const Body& body, Test allows)
    : allows_(std::move(allows)) {
  for (const auto& [name, extents] : shapes) {
    ad::Shape& shape = shapes_[name];
    for (const std::int64_t extent : extents) shape.push_back(extent);
    size_ += shape.size();
  }
  for (int order = 0; order <= 2; ++order) {
    functions_.emplace_back([order, shapes, body](Values all) -> Values {
      const auto of_list = [&](const Values& list) {
        Inputs inputs;
        for (const auto& [name, extents] : shapes) inputs.emplace(name, list[inputs.size()]);
        return body(all[0], inputs);
      };
      const auto directions = all.begin() + 1 + std::ssize(shapes);
      const Values point(all.begin() + 1, directions);
      if (order < 2)
        return order == 1 ? ad::value_and_grad(of_list)(point) : Values{of_list(point)};
      auto [gradient, products] =
          ad::jvp(ad::value_and_grad(of_list), point, {directions, all.end()});
      products[0] = gradient[0];
      return products;
    });
  }
}

Values FlatFunction::split(std::span<const double> flat) const {
  Values list;
  for (const auto& [name, shape] : shapes_) {
    list.push_back(ad::tensor({flat.begin(), flat.begin() + shape.size()}, shape));
    flat = flat.subspan(shape.size());
  }
  return list;
}

Values FlatFunction::compute(const FlatCall& call, std::size_t item) const {
  const std::size_t entries = call.topology_shape.size();
  const std::span rows = call.topologies.subspan(item * entries, entries);
  std::int64_t branches = 0;
  for (std::size_t i = 0; i < entries; i += call.topology_shape[1])
    branches += rows[i] >= 0 ? 1 : 0;

  Values arguments = {ad::indices({rows.begin(), rows.end()}, call.topology_shape)};
  const Values point = split(call.points.subspan(item * size_));
  for (const auto& [name, shape] : shapes_) {
    const bool is_by_branch = name == "branch_lengths" || name == "transitions";
    if (is_by_branch && shape[0] < branches)
      throw ad::Error(name + " are fewer than the topology's branches");
    if (!allows_(name, arguments.emplace_back(point[arguments.size() - 1]))) return {};
  }
  if (call.order == 2)
    std::ranges::copy(split(call.directions.subspan(item * size_)), std::back_inserter(arguments));
  return functions_.at(call.order)(std::move(arguments));
}

FlatResults FlatFunction::operator()(const FlatCall& call) const {
  if (call.topology_shape.rank() != 2 ||
      call.topologies.size() != call.count * call.topology_shape.size() ||
      call.points.size() != call.count * size_ ||
      call.directions.size() != (call.order == 2 ? call.points.size() : 0)) {
    throw ad::Error("the operands do not have the function's sizes");
  }
  FlatResults results{std::vector<double>(call.count, -INFINITY),
                      std::vector<double>(call.order > 0 ? call.points.size() : 0, NAN)};
  for (std::size_t item = 0; item < call.count; ++item) {
    Values own = compute(call, item);
    if (own.empty() || !std::isfinite(own[0].item())) continue;
    results.values[item] = own[0].item();
    own.erase(own.begin());
    double* next = results.vectors.data() + (call.order > 0 ? item * size_ : 0);
    for (const Value& part : own) next = std::ranges::copy(part.doubles(), next).out;
  }
  return results;
}

}  // namespace felsen::python
