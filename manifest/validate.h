#pragma once

#include "manifest/cluster.h"

namespace slurmboot {

/// Reports everything that would fail or mislead on a node, as far as the cluster alone shows it.
/// What passes is safe to put into fstab, exports and Slurm's files.
void validate(const Cluster& cluster, Diagnostics& diagnostics);

/// The part of `validate` that is about nodesets, partitions and the controller.
void validate_slurm(const Cluster& cluster, Diagnostics& diagnostics);

/// The part of `validate_slurm` that is about creating a nodeset's VMs.
void validate_creation(const Cluster& cluster, const Nodeset& nodeset, Diagnostics& diagnostics);

bool is_secret_name(std::string_view text);

}  // namespace slurmboot
