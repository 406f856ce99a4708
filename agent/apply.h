#pragma once

#include "agent/status.h"
#include "agent/step.h"

namespace slurmboot {

struct Verdict {
  /// The first required step that failed, if any.
  std::string failed_step;
  std::string error;
  bool degraded = false;
  bool deferred = false;
  bool reboot = false;
};

/// Carries out the plan, overlapping steps where it allows, and adds each outcome to the board.
/// What follows a failure is reported as not run.
Verdict apply(const Plan& plan, StatusBoard& board, const fs::path& log_directory);

}  // namespace slurmboot
