#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace slurmboot {

/// The living commands that `run` started, in any process, whose `variable` satisfies `select`.
/// Not their descendants, though those have the same environment.
std::vector<pid_t> find_commands(const std::string& variable,
                                 const std::function<bool(const std::string&)>& select);

/// The processes with this name that are running in our PID namespace.
std::vector<pid_t> find_processes(std::string_view name);

}  // namespace slurmboot
