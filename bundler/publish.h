#pragma once

#include "base/file.h"
#include "cloud/channel.h"

namespace slurmboot {

/// Uploads the bundle, and the agents that are installed beside this program, unless they are
/// there. No node sees them until a channel names the release.
Release upload_release(ObjectStore& store, const ObjectName& prefix, const fs::path& bundle,
                       const std::string& digest);

}  // namespace slurmboot
