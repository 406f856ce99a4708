#pragma once

#include <ctime>
#include <functional>
#include <map>
#include <set>

#include "base/file.h"

namespace slurmboot {

/// Failed boots in a row after which a nodeset gets no more VMs.
inline constexpr size_t kFailuresToStop = 10;

/// The latest boots of a nodeset that all failed at one step of one bundle.
struct Streak {
  std::string step;
  std::string bundle;
  /// A node and when it failed.
  std::set<std::pair<std::time_t, std::string>> failures;

  bool stops_creation() const { return failures.size() >= kFailuresToStop; }
};

/// What the power programs remember. It lies in Slurm's state, so both controllers share it.
struct FleetMemory {
  static constexpr int kFormat = 1;

  /// Random. It labels our VMs, so that another cluster of the same name cannot claim them.
  std::string owner;
  /// Where we have created anything, and so must look even after its nodeset is gone.
  bool has_instances = false;
  std::set<std::string> tpu_zones;
  /// By nodeset.
  std::map<std::string, Streak> streaks;
  /// By nodeset: the name of the failed VM that is kept for inspection.
  std::map<std::string, std::string> kept;
  /// The ids of the VMs that the last sync found without a node.
  std::set<std::string> suspects;

  /// Reads, changes and stores it under a lock, and returns the result.
  static FleetMemory update(const std::function<void(FleetMemory&)>& change);
};

fs::path fleet_directory();

}  // namespace slurmboot
