#pragma once

#include "base/process.h"
#include "base/retry.h"

namespace slurmboot {

/// Each may be several names, with spaces between them.
struct Package {
  std::string deb;
  std::string rpm;
};

/// Installs with apt-get or dnf. While another process holds the package manager's lock, waits and
/// tells `notify` who it is. `like` gives the environment, limit and output.
void install_package(const Package& package, const Command& like, const Notify& notify);

}  // namespace slurmboot
