#pragma once

#include "base/process.h"
#include "base/retry.h"
#include "manifest/cluster.h"

namespace slurmboot {

struct RunnerSetting {
  /// The environment, directory and callbacks for each attempt.
  Command command;
  bool may_install_ansible = true;
  Notify notify;
};

/// Runs a script or playbook whose files are at `root`, with its time limit and retries.
/// Throws Error with the cause of the last failure: CommandFailed if the program itself failed.
void execute_runner(const Runner& runner, const fs::path& root, const RunnerSetting& setting);

}  // namespace slurmboot
