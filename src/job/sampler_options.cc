#include "src/job/sampler_options.h"

#include "src/support/limits.h"

namespace felsen::job {

SamplerOptions read_sampler(const std::optional<Field>& sampler, const Overrides& overrides) {
  if (sampler) {
    sampler->require_keys_among(
        {"method", "chains", "warmup", "draws", "target_acceptance", "max_depth"});
  }
  const auto setting = [&](const std::string& key, const std::optional<std::string>& flag = {}) {
    if (flag) return std::optional(Field::of_flag("--" + key, *flag, key != "method"));
    return sampler ? sampler->find(key) : std::nullopt;
  };
  SamplerOptions options;
  if (const auto method = setting("method", overrides.method)) {
    options.method = static_cast<Method>(method->choice(method_names()));
  }
  if (options.method == Method::kAdvi) options.chains = 1;
  if (const auto chains = setting("chains", overrides.chains)) {
    options.chains = chains->integer(1, limits::kChains);
  }
  if (const auto warmup = setting("warmup", overrides.warmup)) {
    options.warmup = warmup->integer(0, limits::kResultEntries);
  }
  if (const auto draws = setting("draws", overrides.draws)) {
    options.draws = draws->integer(1, limits::kResultEntries);
  }
  if (const auto depth = setting("max_depth")) {
    options.max_depth = static_cast<int>(depth->integer(1, limits::kPathDepth));
  }
  if (const auto target = setting("target_acceptance")) {
    options.target_acceptance = target->number();
    if (target->number() <= 0 || target->number() >= 1) {
      fail("{} must be between 0 and 1, and is {}", target->path(), target->number());
    }
  }
  return options;
}

}  // namespace felsen::job
