#pragma once

#include "bundler/options.h"

namespace slurmboot {

/// `status`: each node's last word, and failures by their cause. Returns the exit status.
int show_fleet_status(const BundleOptions& options);

}  // namespace slurmboot
