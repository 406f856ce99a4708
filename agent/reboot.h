#pragma once

#include "agent/context.h"
#include "agent/step.h"

namespace slurmboot {

/// The step after a runner with `reboot: true`. `is_owed` says whether that ran during this boot.
/// It is deferred while jobs run here.
Step reboot_step(const Context& context, const std::string& runner, std::function<bool()> is_owed);

/// Asks the system to go down. Call it once the run's outcome is stored.
void reboot_now();

/// Counts this boot as one on which the bundle's set-up began, and throws Error if too many in a
/// row never came to an end: a runner that reboots by itself would loop for ever.
void guard_against_reboot_loop(const Context& context);
void note_run_ended(const Context& context);

/// Whether any Slurm job has a process on this node.
bool jobs_are_running();

}  // namespace slurmboot
