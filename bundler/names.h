#pragma once

#include "manifest/cluster.h"

namespace slurmboot {

/// Gives every runner its name and destination, where the user gave none. A name comes from what
/// the runner is, never from its position, and is unique on every node that runs it.
void name_runners(Cluster& cluster, Diagnostics& diagnostics);

}  // namespace slurmboot
