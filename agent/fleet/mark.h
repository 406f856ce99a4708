#pragma once

#include "agent/slurm/control.h"

namespace slurmboot {

/// A rollout's jobs have this name, and its reservations this name, a hyphen and a node's.
inline constexpr const char* kRolloutName = "slurmboot-rollout";

/// How a rollout asks a node's agent for a bundle, and names the node. They are variables so that
/// they survive a hand-over from an agent that does not know them.
inline constexpr const char* kRolloutBundleVariable = "SLURMBOOT_ROLLOUT";
inline constexpr const char* kRolloutNodeVariable = "SLURMBOOT_ROLLOUT_NODE";

/// How a compute node's last run ended, kept at the end of its Comment in Slurm:
/// [slurmboot OUTCOME BUNDLE TIME].
struct Mark {
  /// applied, deferred or failed.
  std::string outcome;
  /// The start of its digest.
  std::string bundle;
  std::time_t time = 0;

  /// Nothing if the node has none from this boot.
  static std::optional<Mark> of(const SlurmNode& node);

  /// Keeps whatever else the comment says. Throws Error.
  void leave(const Control& control, const std::string& node) const;
};

}  // namespace slurmboot
