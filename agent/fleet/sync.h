#pragma once

#include "agent/fleet/fleet.h"

namespace slurmboot {

/// Makes Slurm and the cloud agree: starts static nodes, returns to service those whose VM failed
/// or went away, and deletes orphans. Only the controller in charge does anything.
void sync(Fleet& fleet);

/// An admin's word that the cause of failures is mended: forgets them, lets kept VMs go, and
/// returns to service every node that we marked down.
void retry_failed(Fleet& fleet);

}  // namespace slurmboot
