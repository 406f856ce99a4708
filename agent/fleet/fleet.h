#pragma once

#include "agent/fleet/fleet_file.h"
#include "agent/fleet/memory.h"
#include "agent/slurm/reason.h"
#include "cloud/event_writer.h"
#include "cloud/instances.h"
#include "cloud/tpus.h"

namespace slurmboot {

/// What we put on every VM that we create.
inline constexpr const char* kOwnerLabel = "slurmboot-owner";
inline constexpr const char* kHostsLabel = "slurmboot-hosts";
/// An admin puts this on a VM that is never to be deleted.
inline constexpr const char* kHoldLabel = "slurmboot-hold";

/// What one run of a power program did to a node, such as "created".
struct FleetAction {
  std::string what;
  Strings nodes;
  /// Why, or what went wrong.
  std::string detail;
  bool is_failure = false;
};

/// What the power programs share: the cluster, Google's services and Slurm.
class Fleet {
 public:
  Fleet(FleetFile read, Credentials& signed_in);

  const Cluster& cluster() const { return file.manifest.cluster; }

  /// Nothing unless it is a node of an elastic nodeset.
  std::optional<Cluster::Member> find(const std::string& node) const;

  /// The nodes that share a VM or TPU slice with this one, in order. The first gives it its name.
  Strings slice_of(const Cluster::Member& member) const;

  /// The nodeset's own, or else this controller's.
  Strings zones_of(const Nodeset& nodeset) const { return nodeset.all_zones(file.zone); }

  /// The start of the digest that new VMs would boot; empty if the channel cannot be read.
  const std::string& current_bundle();

  /// The streak that keeps the nodeset from getting more VMs, if there is one.
  const Streak* obstacle_to(const Nodeset& nodeset);

  /// Logs it, here and as an event, and keeps it for the report. Thread-safe.
  void record(FleetAction action);
  const std::vector<FleetAction>& actions() const { return actions_; }

  const FleetFile file;
  FleetMemory memory;
  Control control;
  Credentials& credentials;
  GoogleApi api;
  Instances instances;
  Tpus tpus;

 private:
  EventWriter events_;
  double started_ = wall_time();
  std::optional<std::string> current_bundle_;
  std::mutex mutex_;
  std::vector<FleetAction> actions_;
};

}  // namespace slurmboot
