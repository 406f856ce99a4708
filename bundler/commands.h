#pragma once

#include "bundler/options.h"

namespace slurmboot {

/// Does what the options ask and returns the exit status.
int run_bundle_command(const BundleOptions& options);

}  // namespace slurmboot
