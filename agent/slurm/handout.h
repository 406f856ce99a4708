#pragma once

#include "agent/slurm/machines.h"
#include "agent/slurm/slurm.h"

/// What controllers hand to the other nodes: the auth key, and the machines that they looked up.
/// It is a root-only directory within Slurm's state, so it lives as long as that does.

namespace slurmboot {

fs::path handout_directory();

/// On any node but a controller: mounts the handout read-only for as long as `read` takes, and
/// tries again until `read` no longer throws TransientError or `patience` is spent.
void visit_handout(const Slurm& slurm, Seconds patience, StepLog& log,
                   const std::function<void(const fs::path&)>& read);

/// On a controller: the machines in the handout.
inline fs::path machines_path() { return handout_directory() / kMachinesFile; }
inline Machines stored_machines() {
  return Machines::parse(read_file_if_present(machines_path()).value_or(""));
}

}  // namespace slurmboot
