#pragma once

#include "cloud/google_api.h"

namespace slurmboot {

/// A Secret Manager secret's bytes, checked against their CRC32C. `name` is NAME or
/// projects/P/secrets/NAME, with or without /versions/V; the defaults are `project` and the latest.
std::string read_secret(GoogleApi& api, const std::string& project, const std::string& name);

}  // namespace slurmboot
