// How the library reports bad input. It never prints.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)
namespace felsen {

/// Input that cannot be used. The message gives the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Receives what a user should know although the work goes on. An empty one drops it.
using Warn = std::function<void(const std::string&)>;

}  // namespace felsen
#pragma GCC visibility pop
