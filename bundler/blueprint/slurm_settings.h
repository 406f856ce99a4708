#pragma once

#include "bundler/blueprint/inputs.h"

namespace slurmboot {

/// `slurm_conf`, `slurmdbd_conf` and `cgroup_conf`, from the controller's `cloud_parameters` and
/// its templates of those files.
Entries convert_slurm_settings(Inputs& controller);

}  // namespace slurmboot
