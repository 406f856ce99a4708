#pragma once

#include "agent/status.h"
namespace slurmboot {

/// Installs the script that shows login banners. A node that cannot take it does without.
void install_banner_script();

/// Empty if all is well. Every user sees it, so it names the step and leaves the cause to root.
std::string banner_for(const Status& status);

}  // namespace slurmboot
