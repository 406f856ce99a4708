#pragma once

#include "bundler/options.h"

namespace slurmboot {

/// `check`, `import`, or a build and any upload. Returns the exit status.
int check_or_build(const BundleOptions& options);

}  // namespace slurmboot
