#pragma once

#include "manifest/manifest.h"

namespace slurmboot {

/// What a bundle holds, for people.
std::string describe_bundle(const Manifest& manifest);

/// The digest, the size and the manifest.
nlohmann::json bundle_report(const Manifest& manifest);

}  // namespace slurmboot
