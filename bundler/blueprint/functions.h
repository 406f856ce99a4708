#pragma once

#include "bundler/blueprint/value.h"

namespace slurmboot {

/// One of the Terraform functions that blueprints use. Any other gives a mistake that names it.
Yaml call_function(const std::string& name, const std::vector<Yaml>& arguments, Position position);

}  // namespace slurmboot
