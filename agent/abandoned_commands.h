#pragma once

#include "agent/paths.h"
namespace slurmboot {

/// Labels every command that this process starts from now on as the bundle's.
void label_commands(const Paths& paths);

/// Ends the runner, or the mount, that a killed agent left running, so that two never overlap.
void end_abandoned_commands(const Paths& paths);

}  // namespace slurmboot
