#pragma once

#include "cloud/compute.h"
#include "manifest/cluster.h"

namespace slurmboot {

/// Whether machines of this type can have two threads on a core.
bool has_smt(const std::string& machine_type);

/// A nodeset's nodes as Slurm is to see them.
struct Shape {
  /// For the node line: derived values, overridden by node_conf.
  Settings settings;
  int gpus = 0;
  int hosts = 1;

  /// Zero where it is not set.
  int number(const char* name) const;
  int cpus() const;
};

/// `machine` may be null unless `needs_machine`.
Shape shape_of(const Nodeset& nodeset, const Machine* machine);

}  // namespace slurmboot
