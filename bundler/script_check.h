#pragma once

#include "manifest/diagnostics.h"

namespace slurmboot {

/// Reports a shell script's syntax error, unless the shell would never read that far. Scripts for
/// other interpreters pass. `origin` is the script's own file, or the place of its inline text.
void check_script(const std::string& text, const Origin& origin, Diagnostics& diagnostics);

/// Reports a playbook that is not YAML, or not a list of plays.
void check_playbook(const std::string& text, const Origin& origin, Diagnostics& diagnostics);

}  // namespace slurmboot
