// One function per parser. It may throw `InputError`, and must do nothing worse.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace felsen::fuzz {

struct Target {
  void (*parse)(std::string_view input);
  /// Valid inputs to start from.
  std::vector<std::string> seeds;
};

const std::map<std::string, Target>& targets();

/// Returns whether the input was accepted.
bool run(const Target& target, std::string_view input);

}  // namespace felsen::fuzz
