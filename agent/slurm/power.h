#pragma once

#include "agent/slurm/installation.h"
#include "agent/slurm/machines.h"
#include "base/host_list.h"

/// The parts of Slurm's configuration that decide when nodes come and go.
namespace slurmboot {

/// The script that runs `agent --ACTION`.
fs::path power_program(const std::string& action);

/// For slurm.conf. `name` is the cluster's.
Settings power_settings(const Cluster& cluster, const std::string& name, const Machines& machines);

/// For the partition's line.
Settings power_settings(const Cluster& cluster, const Partition& partition, SlurmVersion version,
                        const Machines& machines);

/// Slurm would power down one host of a slice, and cannot tell dynamic nodes from others in their
/// partition. For such nodesets, the idle seconds after which a sync does it; else nothing.
std::optional<int> idle_limit_for_sync(const Cluster& cluster, const Nodeset& nodeset,
                                       const Machines& machines);

/// The job_submit.lua that gives jobs whole TPU slices; empty if none is needed, or can be used.
std::string slice_plugin(const Cluster& cluster, const Installation& installation,
                         const Machines& machines);

inline std::string slice_feature(const Nodeset& nodeset, int slice) {
  return fmt::format("{}_slice{}", nodeset.name, slice);
}

inline std::string nodes_of(const std::string& cluster, const Nodeset& nodeset, int first,
                            int count) {
  return range_of(fmt::format("{}-{}-", cluster, nodeset.name), first, count);
}

}  // namespace slurmboot
