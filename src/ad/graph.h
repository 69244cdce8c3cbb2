// Traced programs: flat, closed, single-assignment, and immutable once planned.
#pragma once

#include <any>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <typeindex>
#include <utility>
#include <vector>

#include "felsen/ad/primitive.h"

namespace felsen::ad {

struct Use {
  std::size_t slot;
  /// The value is moved, so that its buffer may be updated in place.
  bool is_last = false;
};

struct Node {
  const Primitive* primitive;
  Attribute attribute;
  std::vector<Use> operands;
  std::size_t first_result;
  std::size_t result_count;
  /// No extent is unknown, so the types need not be inferred again.
  bool is_static = true;
};

/// Every value has a numbered slot.
struct Program {
  Types slots;
  /// The last `capture_count` of them were captured.
  std::vector<std::size_t> parameters;
  std::size_t capture_count = 0;
  std::vector<std::pair<std::size_t, Value>> constants;
  std::vector<Node> nodes;
  std::vector<Use> results;
};

class Graph;
using GraphPtr = std::shared_ptr<const Graph>;

class Graph {
 public:
  /// Drops dead code and finds each value's last use.
  explicit Graph(Program program);

  const Program& program() const { return program_; }
  const Types& parameter_types() const { return parameter_types_; }
  const Types& result_types() const { return result_types_; }
  /// Whether all its values are tensors of known shape.
  bool has_only_static_tensors() const { return has_only_static_tensors_; }

  /// Runs the kernels, on concrete arguments of the right types.
  Values run(Values arguments) const;
  /// Binds each operation anew, so that the open levels see it.
  Values replay(Values arguments) const;

  /// The graph that computes only the results from `begin` up to `end`.
  GraphPtr with_results(std::size_t begin, std::size_t end) const;

  /// Remembers a transform of this graph, so that nested transforms take polynomial time.
  template <class T, class Make>
  const T& derived(const Mask& mask, std::int64_t size, const Make& make) const {
    const Key key{typeid(T), mask, size};
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = derived_.find(key); found != derived_.end()) {
        return std::any_cast<const T&>(found->second);
      }
    }
    T made = make();
    const std::scoped_lock lock(mutex_);
    return std::any_cast<const T&>(derived_.try_emplace(key, std::move(made)).first->second);
  }

 private:
  using Key = std::tuple<std::type_index, Mask, std::int64_t>;

  template <class Embed, class Apply>
  Values walk(Values arguments, const Embed& embed, const Apply& apply) const;

  Program program_;
  Types parameter_types_;
  Types result_types_;
  Mask is_used_;
  bool has_only_static_tensors_ = true;
  mutable std::mutex mutex_;
  mutable std::map<Key, std::any> derived_;
};

inline bool is_static_tensor(const Type& type) {
  return type.dtype != DType::kStack && type.shape.is_static();
}

/// Throws unless the operands, from position `first` on, fit the parameters of `graph`.
void require_arguments(const Graph& graph, const Types& operands, std::size_t first = 0);

/// A kernel: moves the operands, from position `first` on, into `graph` and runs it.
void run_into(Launch& launch, const Graph& graph, std::size_t first = 0);

/// The attribute of every operation that holds graphs.
struct Subgraphs {
  std::vector<std::pair<std::string, GraphPtr>> named;
  /// Whatever else its rules need.
  std::any details;

  const Graph& operator[](std::size_t i) const { return *named[i].second; }
};

/// The graph as indented text.
std::string dump(const Graph& graph, const std::string& name);

}  // namespace felsen::ad
