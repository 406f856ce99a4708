#pragma once

#include "bundler/blueprint/inputs.h"

namespace slurmboot {

/// The cluster file of a controller module and all that it uses.
Yaml convert_controller(Conversion& conversion, const Module& module);

}  // namespace slurmboot
