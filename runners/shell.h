#pragma once

#include "base/file.h"
#include "base/text.h"
namespace slurmboot {

/// The words that run `script` as its #! line says, or with bash if it has none. The interpreter is
/// started directly, so a noexec mount does not matter. Throws Error naming one that is missing.
Strings shell_invocation(const fs::path& script, const std::string& search_path);

}  // namespace slurmboot
