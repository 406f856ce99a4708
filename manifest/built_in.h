#pragma once

#include "manifest/cluster.h"
#include "manifest/fields.h"

/// Runners that come with slurmboot. Each becomes a shell runner whose script is one of
/// runners/builtin, so a bundle holds all that it will do.
namespace slurmboot {

/// The words that `type` takes for them.
Strings built_in_names();

/// Reads the settings of the built-in runner `name`, and returns it with its defaults.
Runner parse_built_in(const std::string& name, Fields& fields);

/// The prolog or epilog that runs the scripts which admins keep in /opt/apps/adm/slurm.
Hook external_hook(const std::string& kind);

}  // namespace slurmboot
