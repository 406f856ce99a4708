#pragma once

#include <string>
namespace slurmboot {

/// Throws TransientError unless something accepts connections there.
void require_listener(const std::string& host, const std::string& port);

}  // namespace slurmboot
