// The names and the values of parameters, across partitions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/parameters.h"

namespace felsen {

/// `NAME.kappa`, or `kappa` for a partition without a name.
std::string qualified_name(std::string_view partition, std::string_view base);
/// Without the partition's name.
std::string_view base_name(std::string_view name);
inline std::string_view base_name(const Parameter& parameter) { return base_name(parameter.name); }

/// Throws `InputError` unless `values` are as many as the parameter's, and within its domain.
void assign(Parameter& parameter, std::span<const double> values);

/// One vector for each.
ad::Values tensors_of(const std::vector<Parameter>& parameters);

}  // namespace felsen
