#pragma once

#include "cloud/channel.h"

namespace slurmboot {

/// The POSIX sh script that installs one of the channel's agents on a VM and runs it.
std::string startup_script(const ObjectName& prefix, const Channel& channel);

}  // namespace slurmboot
