#pragma once

#include "agent/slurm/slurm.h"

/// How a controller gets its power programs. Once there they stay, so that the VMs of a nodeset
/// which is removed are still deleted.
namespace slurmboot {

bool needs_fleet(const Context& context);

/// The programs that slurm.conf names, and the file that they read. It comes before slurmctld.
Step fleet_step(const Slurm& slurm);

/// Runs `agent --sync` every 30 s.
Step sync_timer_step(const Slurm& slurm);

}  // namespace slurmboot
