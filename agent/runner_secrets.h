#pragma once

#include "agent/context.h"
#include "base/process.h"
#include "base/retry.h"

namespace slurmboot {

/// Reads the runner's secrets, masks them in all output from now on, writes those that go in files,
/// and returns those that go in variables.
Environment provide_secrets(const Context& context, const Runner& runner, const Notify& notify);

}  // namespace slurmboot
