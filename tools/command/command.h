// The felsen command, for one process or a team.
#pragma once

#include <functional>
#include <string>

#include "src/support/team.h"

namespace felsen::command {

/// Returns the exit status. Only the first of the team prints. What ends the run early goes to
/// `on_failure`, with its status.
int run(int argc, char** argv, const Team& team,
        const std::function<void(int, const std::string&)>& on_failure);

}  // namespace felsen::command
