#include "felsen/ad/function.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "src/ad/call.h"
#include "src/ad/eager.h"
#include "src/ad/lists.h"
#include "src/ad/scope.h"

namespace felsen::ad {
namespace {

thread_local bool run_eagerly = false;

}  // namespace

class Function::Traces {
 public:
  struct Trace {
    Types arguments;
    Traced traced;
    /// The graph omits results that are `Value()`, such as the gradient in an integer.
    Mask defined;
  };

  Traces(Callable function_body, std::string function_name, const SourceLocation& place)
      : body(std::move(function_body)),
        name(std::move(function_name)),
        description_(describe(fmt::format("the function '{}'", name), place)) {}

  std::shared_ptr<const Trace> find_or_trace(const Values& arguments) {
    Types types = types_of(arguments);
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& known : kept_) {
        if (known->arguments == types) return known;
      }
    }
    auto made = std::make_shared<Trace>(Trace{std::move(types), {}, {}});
    made->traced = trace(description_, made->arguments, [&](Values parameters) {
      Values results = body(std::move(parameters));
      made->defined = defined_in(results);
      return packed(std::move(results), made->defined);
    });
    ++count;
    if (std::ranges::all_of(made->traced.captures, &Value::is_concrete)) {
      const std::scoped_lock lock(mutex_);
      kept_.push_front(made);
      if (kept_.size() > kMostKept) kept_.pop_back();
    }
    return made;
  }

  const Callable body;
  const std::string name;
  std::atomic<std::size_t> count = 0;

 private:
  static constexpr std::size_t kMostKept = 64;

  std::string description_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const Trace>> kept_;
};

Function::Function(Callable body, std::string name, SourceLocation place)
    : traces_(std::make_shared<Traces>(std::move(body), std::move(name), place)) {}

Values Function::operator()(Values arguments) const {
  if (run_eagerly) return traces_->body(std::move(arguments));
  const auto found = traces_->find_or_trace(arguments);
  Values operands = joined(std::move(arguments), found->traced.captures);
  return unpacked(call_graph(found->traced.graph, std::move(operands)), found->defined);
}

std::string Function::dump(const Values& arguments) const {
  return ad::dump(*traces_->find_or_trace(arguments)->traced.graph, traces_->name);
}

std::size_t Function::trace_count() const { return traces_->count; }

RunEagerly::RunEagerly(bool enabled) : outer_(std::exchange(run_eagerly, enabled)) {}

RunEagerly::~RunEagerly() { run_eagerly = outer_; }

bool loops_run_eagerly() { return run_eagerly && !Level::current_scope(); }

}  // namespace felsen::ad
