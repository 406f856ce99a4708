#pragma once

#include "bundler/options.h"

namespace slurmboot {

/// `why`: the steps of a node's last run, and what became of its VM. Returns the exit status.
int show_timeline(const BundleOptions& options);

}  // namespace slurmboot
