#pragma once

#include "agent/status_board.h"
#include "agent/step.h"
#include "base/process.h"

namespace slurmboot {

struct Verdict {
  /// The first required step that failed, if any.
  std::string failed_step;
  /// If that is a runner whose program failed: how it ended.
  std::optional<ExitStatus> ending;
  bool degraded = false;
  bool deferred = false;
  bool reboot = false;
};

/// Carries out the plan, overlapping steps where it allows, and adds each outcome to the board.
/// What follows a failure is reported as not run.
Verdict apply(const Plan& plan, StatusBoard& board, const fs::path& log_directory);

}  // namespace slurmboot
