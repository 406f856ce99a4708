#pragma once

#include "agent/fleet/fences.h"
#include "agent/options.h"

namespace slurmboot {

/// Where a rollout has got to with one node.
struct NodeProgress {
  enum class State { kWaiting, kUpdating, kApplied, kFailed, kGone };

  State state = State::kWaiting;
  /// What it waits for, or why it failed.
  std::string detail;
  /// It is waiting for something that only an admin can change.
  bool is_stuck = false;

  /// While it is updating: the job, the comment as it was before, and our drain if it had one.
  std::string job;
  Clock::time_point submitted;
  std::string comment;
  std::string drain_reason;
};

using RolloutProgress = std::map<std::string, NodeProgress>;

/// Brings the compute nodes that are up to a bundle: one as a canary, then the rest in batches.
/// It never kills a job, and never powers a node on.
class NodeRollout {
 public:
  NodeRollout(const AgentOptions& options, std::string channel, std::string digest,
              RolloutProgress& progress);

  /// Until nothing more can be done, too many have failed, time is up, or a signal comes. Returns
  /// why it stopped early, if it did.
  std::string run();

  /// Only notes where each node stands.
  void survey();

 private:
  using State = NodeProgress::State;

  void look_at(const SlurmNode& node, NodeProgress& progress);
  void follow(const SlurmNode& node, NodeProgress& progress);
  void finish(const SlurmNode& node, NodeProgress& progress, State state, std::string detail);
  void start_more();
  void start(const SlurmNode& node, NodeProgress& progress);
  void lower_fences(bool is_stopping);
  void show_progress();
  size_t count(State state) const;
  std::string reason_to_stop() const;

  const AgentOptions& options_;
  std::string channel_;
  std::string digest_;
  RolloutProgress& progress_;
  Control control_;
  std::string slurmd_port_ = control_.slurmd_port();
  Fences fences_;
  SlurmNodes nodes_;
  /// By id: the state of each of our jobs, and its reason.
  std::map<std::string, Strings> jobs_;
  /// Nodes that this run does not try again.
  std::set<std::string> tried_;
  std::string shown_;
};

}  // namespace slurmboot
