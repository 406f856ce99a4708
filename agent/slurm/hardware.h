#pragma once

#include "agent/slurm/shape.h"
#include "agent/slurm/slurm.h"

namespace slurmboot {

/// Before slurmd starts: compares the nodeset's shape with this machine.
Step hardware_step(Slurm& slurm);

/// What is wrong with `detected`, a line from `slurmd -C`, and `gpus` device files; empty if they
/// can serve as `shape`.
Strings hardware_faults(const Shape& shape, const std::string& detected, int gpus);

}  // namespace slurmboot
