#pragma once

#include "agent/slurm/slurm.h"

namespace slurmboot {

/// Serves the REST API on loopback, given accounting, slurmrestd and the JWT plugin.
Step slurmrestd_step(Slurm& slurm);

}  // namespace slurmboot
