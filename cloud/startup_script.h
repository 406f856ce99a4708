#pragma once

#include "cloud/channel.h"

namespace slurmboot {

/// The POSIX sh script that installs one of the release's agents on a VM and runs it, pinning its
/// key.
std::string startup_script(const ObjectName& prefix, const Release& release);

}  // namespace slurmboot
