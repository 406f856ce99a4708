#include "manifest/audience.h"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/file.h"

namespace slurmboot {
namespace {

/// From the widest to the narrowest.
std::vector<const Scope*> scopes_for(const Cluster& cluster, const Audience& audience) {
  std::vector<const Scope*> scopes{&cluster.all};
  if (audience.role != Role::kNone) scopes.push_back(own_scope(cluster, {audience.role}));
  if (const Scope* group = audience.group.empty() ? nullptr : own_scope(cluster, audience)) {
    scopes.push_back(group);
  }
  return scopes;
}

}  // namespace

std::set<std::string> exported_directories(const Cluster& cluster) {
  std::set<std::string> directories;
  for (const Audience& audience : audiences_of(cluster)) {
    for (const Mount& mount : mounts_for(cluster, audience)) {
      if (mount.on_controller()) directories.insert(mount.remote_mount);
    }
  }
  return directories;
}

std::string Audience::label() const {
  if (!group.empty()) return (role == Role::kLogin ? "login:" : "nodeset:") + group;
  return role == Role::kNone ? "all" : name_of(role);
}

std::vector<Audience> audiences_of(const Cluster& cluster) {
  std::vector<Audience> all{{Role::kNone}, {Role::kController}, {Role::kLogin}};
  for (const LoginGroup& group : cluster.login_nodes)
    all.push_back({Role::kLogin, group.group_name});
  all.push_back({Role::kCompute});
  for (const Nodeset& nodeset : cluster.nodesets) all.push_back({Role::kCompute, nodeset.name});
  return all;
}

const Scope* own_scope(const Cluster& cluster, const Audience& audience) {
  if (audience.role == Role::kNone) return &cluster.all;
  if (audience.role == Role::kController) {
    return cluster.controller ? &cluster.controller->scope : &cluster.foreign_controller;
  }
  if (audience.group.empty())
    return audience.role == Role::kLogin ? &cluster.login : &cluster.compute;
  if (audience.role == Role::kCompute) {
    const Nodeset* nodeset = cluster.find_nodeset(audience.group);
    return nodeset != nullptr ? &nodeset->scope : nullptr;
  }
  const auto group =
      std::ranges::find(cluster.login_nodes, audience.group, &LoginGroup::group_name);
  return group != cluster.login_nodes.end() ? &group->scope : nullptr;
}

Scope* own_scope(Cluster& cluster, const Audience& audience) {
  return const_cast<Scope*>(own_scope(std::as_const(cluster), audience));
}

std::vector<const Runner*> runners_for(const Cluster& cluster, const Audience& audience) {
  std::vector<const Runner*> runners;
  for (const Scope* scope : scopes_for(cluster, audience)) {
    for (const Runner& runner : scope->runners) runners.push_back(&runner);
  }
  std::ranges::stable_sort(runners, {}, &Runner::phase);
  return runners;
}

std::vector<Mount> mounts_for(const Cluster& cluster, const Audience& audience) {
  std::map<std::string, Mount> by_place;
  const auto add = [&](const std::vector<Mount>& mounts) {
    for (const Mount& mount : mounts) by_place[mount.local_mount] = mount;
  };
  const auto& controller = cluster.controller;
  if (controller && controller->enable_default_mounts && !controller->is_pair() &&
      audience.role != Role::kNone) {
    for (const char* path : {"/home", "/opt/apps"})
      add({{kOnController, path, path, "nfs", "hard"}});
  }
  for (const Scope* scope : scopes_for(cluster, audience)) {
    add(scope->network_storage);
    if (scope != &cluster.compute) continue;
    for (const Partition& partition : cluster.partitions) {
      if (!partition.network_storage.empty() &&
          std::ranges::contains(partition.nodesets(), audience.group)) {
        add(partition.network_storage);
      }
    }
  }
  std::vector<Mount> mounts;
  for (auto& [place, mount] : by_place) {
    const bool is_state = controller && is_within(place, kSlurmStateDirectory);
    if (!is_state || audience.role == Role::kController) mounts.push_back(std::move(mount));
  }
  return mounts;
}

std::optional<Mount> state_share(const Cluster& cluster) {
  for (const Mount& mount : mounts_for(cluster, {Role::kController})) {
    if (mount.local_mount == kSlurmStateDirectory && !mount.on_controller()) return mount;
  }
  return std::nullopt;
}

}  // namespace slurmboot
