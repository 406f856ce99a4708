#pragma once

#include "bundler/options.h"

namespace slurmboot {

/// `history`, and `promote` or `rollback`.
void show_history(const BundleOptions& options);
void move_channel(const BundleOptions& options);

}  // namespace slurmboot
