#pragma once

#include "agent/slurm/machines.h"
#include "agent/slurm/slurm.h"

namespace slurmboot {

/// Puts the cluster's munge key, or slurm.key, in place. The first controller makes it, once; other
/// nodes copy it from the handout, along with their machine's description, waiting up to
/// `patience`.
Step key_step(Slurm& slurm, Seconds patience);

/// Runs munge on that key, and proves it with a credential's round trip.
Step munge_step(Slurm& slurm);

/// Changes with the key. For the inputs of daemons that read it themselves; empty under munge.
std::string slurm_key_mark(const Slurm& slurm);

/// What the key step last copied from the handout.
Machines handed_machines(const Context& context);

}  // namespace slurmboot
