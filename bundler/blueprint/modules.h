#pragma once

#include "bundler/blueprint/blueprint.h"

/// What Cluster Toolkit's modules give out, as far as it is known before Terraform has run.
namespace slurmboot {

/// Whether `use` gets this output from the module. It answers for the outputs that nodes need.
bool has_output(const Module& module, const std::string& name);

/// Whether we know all that a module which uses this one gets from it.
bool is_understood(const Module& module);

/// The value at `path`, which starts with the module's id; null if only Terraform knows it.
Yaml known_output(Blueprint& blueprint, const Module& module, const Strings& path,
                  Position position);

/// Whether the output stands for the module itself, which is converted from its own inputs.
bool is_taken_apart(const Module& module, const Strings& path);

/// As the Toolkit reduces them: the name of a nodeset, a login group, or a controller's cluster.
Yaml name_of_module(Blueprint& blueprint, const Module& module);

}  // namespace slurmboot
