#pragma once

#include "manifest/cluster.h"
#include "manifest/fields.h"

/// The parts of a cluster file that every kind of node has: runners and mounts.
namespace slurmboot {

/// Script text, or a list of runners. `text_name` names the runner that script text becomes.
std::vector<Runner> parse_runners(Fields& parent, const std::string& key,
                                  const std::string& text_name);

std::vector<Mount> parse_mounts(Fields& parent, const std::string& key = "network_storage");

/// Always octal, as chmod reads it, whether or not YAML would take it for a decimal number.
std::optional<int> read_mode(Fields& fields, const std::string& key);

/// `network_storage` and `startup_script`.
Scope parse_scope(Fields& parent, const std::string& owner);

/// A path as written in the file that `origin` is in: relative to that file.
std::string beside(const Origin& origin, const std::string& path);

}  // namespace slurmboot
