// The likelihood as a function of one flat vector, which is how JAX and PyTorch call it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/function.h"
#include "felsen/posterior.h"

namespace felsen::python {

/// The vector holds them in the order of their names.
using Shapes = std::map<std::string, std::vector<std::int64_t>>;

/// Each list has a batch of items, one after the other.
struct FlatCall {
  /// 0 gives the values, 1 the gradients too, and 2 the Hessians times the directions instead.
  int order;
  std::size_t count;
  ad::Shape topology_shape;
  std::span<const std::int32_t> topologies;
  std::span<const double> points;
  std::span<const double> directions;
};

struct FlatResults {
  std::vector<double> values;
  std::vector<double> vectors;
};

/// Outside its domain it is minus infinity, and its derivatives are NaN. It may be called on
/// several threads at once.
class FlatFunction {
 public:
  /// Of these parameters. The others keep their values. A clock's tree is the posterior's own.
  static FlatFunction of_parameters(const Posterior& posterior, bool is_prior,
                                    const Shapes& shapes);
  /// Of the arrays that `felsen.jax.pruning` describes.
  static FlatFunction of_process(const Pruning& pruning, std::int64_t classes,
                                 const Shapes& shapes);

  /// Throws for lists of the wrong sizes, or a topology that is none.
  FlatResults operator()(const FlatCall& call) const;

 private:
  using Inputs = std::map<std::string, ad::Value>;
  using Body = std::function<ad::Value(const ad::Value& topology, const Inputs&)>;
  using Test = std::function<bool(const std::string& name, const ad::Value&)>;

  FlatFunction(const Shapes& shapes, const Body& body, Test allows);
  ad::Values split(std::span<const double> flat) const;
  /// Nothing, outside the domain.
  ad::Values compute(const FlatCall& call, std::size_t item) const;

  std::map<std::string, ad::Shape> shapes_;
  std::size_t size_ = 0;
  Test allows_;
  /// By order. Each takes the topology, the inputs and, for the last, a direction for each.
  std::vector<ad::Function> functions_;
};

}  // namespace felsen::python
