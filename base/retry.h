#pragma once

#include <functional>

#include "base/clock.h"
#include "base/error.h"

namespace slurmboot {

/// Hears what is being waited for.
using Notify = std::function<void(const std::string&)>;

inline void say_nothing(const std::string& /*message*/) {}

struct RetryPolicy {
  Clock::time_point deadline;
  Milliseconds longest_pause{5000};
  /// Told of each failed attempt. By default they are logged.
  Notify notify;
};

/// Calls `attempt` until it ends without a TransientError, with jittered pauses that grow.
/// Past the deadline, throws a TransientError with the last cause.
void retry(const RetryPolicy& policy, const std::function<void()>& attempt);

}  // namespace slurmboot
