#pragma once

#include "agent/context.h"
#include "agent/step.h"

namespace slurmboot {

/// On a controller: exports over NFS what any node mounts from $controller, and the handout.
Step exports_step(const Context& context);

/// "10.0.0.0/24" from an address and a mask. Throws Error if either is not IPv4.
std::string network_of(const std::string& address, const std::string& mask);

}  // namespace slurmboot
