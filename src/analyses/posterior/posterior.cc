#include "felsen/posterior.h"

#include <fmt/core.h>

#include "src/ad/value_state.h"
#include "src/analyses/posterior/evaluation.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

void require_like(const JointModel& model, const ad::Values& values) {
  const ad::Types wanted = ad::types_of(model.parameters.tensors());
  if (const ad::Types given = ad::types_of(values); given != wanted) {
    throw ad::Error(
        fmt::format("the posterior takes {}, not {}", to_string(wanted), to_string(given)));
  }
}

void require_like(const JointModel& model, const Parameters& values) {
  const Parameter& first = model.parameters.list()[0];
  if (values.list().empty() || values.list()[0].values.size() != first.values.size()) {
    fail("the parameters must start with {} {}", first.values.size(), first.name);
  }
}

}  // namespace

Posterior::Posterior(const Likelihood& likelihood, const Tree& tree,
                     const PosteriorOptions& options, const Warn& warn)
    : Posterior(JointModel(likelihood, tree, options).finish()) {
  for (const ParameterTable::Row& row : model_->table.rows()) {
    if (!row.is_given) tell(warn, "{} is not given, and takes its default", row.name);
  }
}

const Likelihood& Posterior::likelihood() const { return model_->likelihood; }
const Tree& Posterior::tree() const { return model_->tree; }
const Parameters& Posterior::parameters() const { return model_->parameters; }

std::map<std::string, double> Posterior::constants() const {
  if (!model_->time_model) return {};
  return model_->time_model->completed_tree_prior().constants;
}

std::optional<std::string> Posterior::tree_prior() const {
  if (!model_->has_tree_prior()) return std::nullopt;
  return model_->time_model.value().tree_prior()->name;
}

Posterior Posterior::at(const Parameters& values) const {
  require_like(*model_, values);
  JointModel other = *model_;
  other.parameters.set_entries(values.entries());
  other.has_written_heights = false;
  return std::move(other).finish();
}

PosteriorEvaluation Posterior::evaluate(const Request& request, bool wants_prior_gradient,
                                        const Warn& warn) const {
  if (model_->has_written_heights) require_lengths(tree());
  model_->require_valid();
  if (model_->has_written_heights) {
    const double misfit = model_->time_tree.value().misfit();
    if (misfit > 1e-3 * model_->heights().values.back()) {
      tell(warn, "the lengths put tips up to {:.3g} from their dates, which are used", misfit);
    }
  }
  return felsen::evaluate(*model_, request, wants_prior_gradient);
}

ad::Value Posterior::log_likelihood(const ad::Values& values) const {
  require_like(*model_, values);
  return model_->log_likelihood(values);
}

ad::Value Posterior::log_prior(const ad::Values& values) const {
  require_like(*model_, values);
  return model_->log_prior(values);
}

Tree Posterior::tree_at(const Parameters& values) const {
  require_like(*model_, values);
  return model_->tree_at(values);
}

std::optional<double> Posterior::root_date(const Parameters& values) const {
  require_like(*model_, values);
  return model_->root_date(values);
}

}  // namespace felsen
