#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "agent/paths.h"
#include "base/process.h"

namespace slurmboot {

inline constexpr int kStatusFormat = 1;

struct StepStatus {
  std::string name;
  /// changed, unchanged, skipped or failed; during a run also pending or running.
  std::string result = "pending";
  double seconds = 0;
  /// Why it failed, was skipped or is waiting.
  std::optional<std::string> error;
  /// Why it acted.
  std::string reason;
  /// The last output of a step that failed.
  std::string output;
  /// For events only: when it began, its last output whatever its result, and how a runner that
  /// failed ended.
  double started = 0;
  std::string tail;
  std::optional<ExitStatus> ending;
};

struct Status {
  int format = kStatusFormat;
  /// ready, degraded, running, rebooting or failed.
  std::string state = "running";
  /// The last digest that was applied in full, and the one that should be.
  std::optional<std::string> bundle;
  std::optional<std::string> wanted;
  std::string key;
  std::string source;
  std::string node;
  std::string boot;
  /// Seconds since 1970.
  double started = 0;
  double seconds = 0;
  std::optional<std::string> error;
  std::vector<StepStatus> steps;
};

nlohmann::json json_of(const Status& status);

/// As last written, by a run that may since have died; nothing if there was none.
std::optional<Status> read_status(const Paths& paths);

}  // namespace slurmboot
