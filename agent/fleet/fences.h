#pragma once

#include <set>

#include "agent/slurm/control.h"

namespace slurmboot {

/// A rollout's maintenance reservations, one a node. Running jobs go on, and no new one starts.
/// They lapse within a quarter of an hour if the rollout dies.
class Fences {
 public:
  /// Takes over those that an earlier rollout left.
  explicit Fences(Control control);

  static std::string name_for(const std::string& node);

  const std::set<std::string>& nodes() const { return nodes_; }

  /// These throw Error.
  void raise(const std::string& node);
  void lower(const std::string& node);

  /// Call it at least every few minutes.
  void renew();

 private:
  Control control_;
  std::set<std::string> nodes_;
  Clock::time_point next_renewal_ = Clock::time_point::min();
};

}  // namespace slurmboot
