#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace slurmboot {

/// Prepares the process, calls `body`, and turns any exception into a message and an exit status.
int run_program(const std::function<int()>& body);

/// Writes a command's report to standard output.
void print(std::string_view text);

}  // namespace slurmboot
