#pragma once

#include "manifest/cluster.h"
namespace slurmboot {

/// NAME=VALUE, quoted and escaped for Slurm's parser.
std::string assignment(const std::string& name, const std::string& value);

/// Sets `name`, in place of any entry that differs only in letter case.
void set_setting(Settings& settings, const std::string& name,
                 const std::optional<std::string>& value);

/// Each that has a value, between `before` and `after`.
std::string assignments(const Settings& settings, const char* before, const char* after);

Settings overridden(Settings settings, const Settings& overrides);

/// Adds to a comma-separated setting what the agent relies on, whatever else the user put there.
void require_items(Settings& settings, const std::string& name, const Strings& needed);

}  // namespace slurmboot
