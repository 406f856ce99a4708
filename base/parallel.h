#pragma once

#include <cstddef>
#include <functional>

#include "base/clock.h"

namespace slurmboot {

/// Calls `work(index, worker)` for each index below `count` on up to `workers` threads, this one
/// included. Indices start in rising order. The first exception stops new calls and is rethrown.
void parallel_for(size_t count, size_t workers, const std::function<void(size_t, size_t)>& work);

/// Whether `work` ended within `limit`. For calls that cannot be cancelled, such as stat on a dead
/// share: past the limit its thread is left behind, so it must own all that it touches.
bool finishes_within(Milliseconds limit, std::function<void()> work);

}  // namespace slurmboot
