#pragma once

#include <algorithm>
#include <ctime>
#include <map>

#include "base/text.h"

namespace slurmboot {

/// The controller's view of one node.
struct SlurmNode {
  std::string name;
  std::string address;
  /// Empty if it is the cluster's SlurmdPort.
  std::string port;
  /// Such as DOWN, CLOUD and POWERED_DOWN.
  Strings states;
  Strings partitions;
  std::string reason;
  /// Slurm 24.11 keeps the reason of a node that was powered down when it returned to service.
  bool has_stale_reason = false;
  std::string comment;
  /// These are zero where Slurm has none.
  std::time_t reason_time = 0;
  std::time_t boot_time = 0;
  std::time_t slurmd_start = 0;
  std::time_t last_busy = 0;

  bool is(std::string_view state) const { return std::ranges::contains(states, state); }
  bool is_busy() const { return is("ALLOCATED") || is("MIXED") || is("COMPLETING"); }
  /// Slurm takes it to have no VM, and is not asking for one.
  bool is_off() const { return is("POWERED_DOWN") && !is_coming(); }
  bool is_coming() const { return is("POWERING_UP") || is("POWER_UP"); }
  bool is_going() const { return is("POWERING_DOWN") || is("POWER_DOWN"); }
  bool is_on() const { return !is("POWERED_DOWN") && !is_coming() && !is_going(); }
  /// Whether anything accepts connections on its slurmd's port.
  bool answers(const std::string& slurmd_port) const;

  /// Call it once states and reason have been read.
  void drop_stale_reason();
};

using SlurmNodes = std::map<std::string, SlurmNode>;

/// From the output of `scontrol show nodes`, with times in seconds.
SlurmNodes parse_nodes(std::string_view text);

}  // namespace slurmboot
