#pragma once

#include "agent/context.h"
#include "agent/step_log.h"

namespace slurmboot {

/// Runs a script or playbook in the node's environment.
void run_runner(const Context& context, const Runner& runner, const fs::path& root, StepLog& log);

/// Labels every command that this process starts from now on as the bundle's.
void label_commands(const Paths& paths);

/// Ends the runner, or the mount, that a killed agent left running, so that two never overlap.
void end_abandoned_commands(const Paths& paths);

/// Gives this process, and so every runner, a known PATH and umask.
void adopt_standard_environment();

}  // namespace slurmboot
