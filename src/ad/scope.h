// Tracing, and the capture rule.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "felsen/ad/source_location.h"
#include "src/ad/graph.h"
#include "src/ad/level.h"

namespace felsen::ad {

/// A graph, and the values to pass for its trailing parameters.
struct Traced {
  GraphPtr graph;
  Values captures;
};

/// Where a backward graph finds a value of the forward pass.
struct Residual {
  /// Passing an operand through the forward graph would make loops stack their invariants.
  bool is_operand;
  /// Among the operands, or among the extra results of the forward graph.
  std::size_t index;
};

/// The level that records operations instead of passing them on.
class Scope : public Level {
 public:
  enum class Kind : std::uint8_t {
    /// Captures every foreign value.
    kFunction,
    /// Copies its parent's literals, which would be pointless residuals.
    kBackward,
    /// A transform of a closed graph. Embeds the constants that rules make, so it is closed too.
    kDerived,
  };

  Scope(std::string description, const Types& parameter_types, Kind kind = Kind::kFunction);
  ~Scope() override;

  const Values& parameters() const { return parameters_; }
  const std::string& description() const { return info_->description; }

  /// A symbol for a concrete value that becomes part of the graph.
  Value embed(Value constant);

  /// Makes the captures of a child scope available outside this one. Those that are not operands
  /// are appended to `extra_results`.
  std::vector<Residual> export_residuals(const Values& captures, Values& extra_results);

  /// Ends the trace.
  Traced finish(const Values& results);

  /// Whether `outer` describes `inner` or one of its ancestors.
  static bool encloses(const ScopeInfo& outer, const Scope* inner);

 private:
  Values process(Call call) override;
  std::size_t resolve(const Value& x, const std::string& user);
  std::size_t add_slot(const Type& type);
  Value symbol(std::size_t slot, Value literal = {});

  Scope* parent_;
  int depth_;
  Kind kind_;
  std::shared_ptr<ScopeInfo> info_;
  Program program_;
  Values parameters_;
  Values captures_;
  std::unordered_map<Id, std::size_t> foreign_slots_;
};

/// `constant`, embedded in the graph if one is being traced.
Value literal(Value constant);

/// As in "the body of the loop at main.cc:12".
std::string describe(const std::string& what, const SourceLocation& place);

Traced trace(std::string description, const Types& parameter_types, const Callable& body,
             Scope::Kind kind = Scope::Kind::kFunction);

/// Gives both the same list of captures, so that one operation can move them into either graph.
void share_captures(Traced& a, Traced& b);

/// The residuals that are operands. Call it before the operands are used up.
Values operand_residuals(const std::vector<Residual>& residuals, const Values& operands);
/// Fills in the others, from the extra results of the forward graph.
void add_result_residuals(const std::vector<Residual>& residuals, const Values& extra_results,
                          Values& found);

}  // namespace felsen::ad
