// The standard streams, and Ctrl-C.
#pragma once

#include <string_view>

#include "src/job/commands.h"

namespace felsen::command {

/// Writes `felsen: KIND: MESSAGE` to standard error.
void say(std::string_view kind, std::string_view message);

/// Each warning is given once. Progress is shown only if standard error is a terminal.
job::Console standard_console();

/// From now on the first SIGINT or SIGTERM sets `is_interrupted`, and the second ends the process.
void catch_interrupts();
bool is_interrupted();

/// Throws `std::system_error` unless all of the output has been written.
void finish_output();

}  // namespace felsen::command
