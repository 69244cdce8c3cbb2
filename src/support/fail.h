// Reporting bad input.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "felsen/error.h"

namespace felsen {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw InputError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void tell(const Warn& warn, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (warn) warn(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Runs `action`, and puts `place` before the message of an `InputError` that it throws.
template <class Action>
decltype(auto) at_place(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    fail("{}: {}", place, error.what());
  }
}

/// `source`, with the line unless that is zero.
inline std::string place_in(std::string_view source, std::size_t line) {
  return line == 0 ? std::string(source) : fmt::format("{}, line {}", source, line);
}

}  // namespace felsen
