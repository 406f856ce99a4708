#pragma once

#include "bundler/blueprint/inputs.h"

namespace slurmboot {

/// The `nodesets` and `partitions` of the controller's cluster, which is called `cluster`.
Entries convert_partitions(Inputs& controller, const Yaml& cluster);

}  // namespace slurmboot
