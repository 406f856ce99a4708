#pragma once

#include "agent/context.h"
#include "agent/step_log.h"

namespace slurmboot {

/// Runs a script or playbook in the node's environment.
void run_runner(const Context& context, const Runner& runner, const fs::path& root, StepLog& log);

/// Gives this process, and so every runner, a known PATH and umask.
void adopt_standard_environment();

}  // namespace slurmboot
