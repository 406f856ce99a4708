#pragma once

#include "manifest/cluster.h"

namespace slurmboot {

/// A kind of node. All nodes of one audience get the same runners and mounts.
struct Audience {
  Role role = Role::kNone;
  /// The nodeset or login group, if any.
  std::string group;

  /// As `--for` spells it: "all", "login", "nodeset:gpu".
  std::string label() const;
};

/// Every audience that the cluster tells apart, each after those that it inherits from.
std::vector<Audience> audiences_of(const Cluster& cluster);

/// What is meant for just this audience; null for a group that the cluster does not name.
const Scope* own_scope(const Cluster& cluster, const Audience& audience);
Scope* own_scope(Cluster& cluster, const Audience& audience);

/// In the order in which they run.
std::vector<const Runner*> runners_for(const Cluster& cluster, const Audience& audience);

/// One for each mount point, parents first. On a controller this includes what it only exports.
std::vector<Mount> mounts_for(const Cluster& cluster, const Audience& audience);

/// Calls `visit` for every runner of the cluster, once, in a fixed order.
template <typename AnyCluster, typename Visitor>
void for_each_runner(AnyCluster& cluster, const Visitor& visit) {
  for (const Audience& audience : audiences_of(cluster)) {
    for (auto& runner : own_scope(cluster, audience)->runners) visit(runner);
  }
}

/// The share that holds Slurm's state, if it is on one.
std::optional<Mount> state_share(const Cluster& cluster);

/// What any node mounts from $controller.
std::set<std::string> exported_directories(const Cluster& cluster);

}  // namespace slurmboot
