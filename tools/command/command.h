// The felsen command, for one process or several.
#pragma once

#include <functional>
#include <string>

#include "felsen/processes.h"

namespace felsen::command {

/// Returns the exit status. Only the first process prints. What ends the run early goes to
/// `on_failure`, with its status.
int run(int argc, char** argv, const ProcessGroup& processes,
        const std::function<void(int, const std::string&)>& on_failure);

}  // namespace felsen::command
