#include "agent/node.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/file.h"

namespace slurmboot {
namespace {

/// A TPU VM's host name says nothing: `slurm_names` maps its worker number to its name.
std::string tpu_name(const Instance& instance) {
  const std::string id = instance.tpu_setting("WORKER_ID");
  const std::string worker = id.empty() ? "" : "WORKER_" + id;
  for (const std::string& pair : split(instance.attribute("slurm_names"), ";")) {
    const Strings words = split(pair, ": ");
    if (words.size() == 2 && words[0] == worker) return words[1];
  }
  throw InputError(
      "the metadata attribute slurm_names has no name for {}; write it like "
      "WORKER_0:hpc-tpu-0;WORKER_1:hpc-tpu-1",
      worker.empty() ? "this VM, whose tpu-env has no WORKER_ID" : worker);
}

/// GROUP from CLUSTER-GROUP-INDEX; empty for any other name.
std::string group_in(const std::string& name, const std::string& cluster) {
  const size_t last = name.rfind('-');
  if (last == std::string::npos || last == 0 || !parse_number<unsigned>(name.substr(last + 1)))
    return "";
  const size_t first = name.starts_with(cluster + "-") ? cluster.size() : name.rfind('-', last - 1);
  return first < last ? name.substr(first + 1, last - first - 1) : "";
}

std::string detect_group(const Node& node, const Cluster& cluster) {
  const bool is_login = node.audience.role == Role::kLogin;
  if (!is_login && node.audience.role != Role::kCompute) return "";
  const std::string named =
      node.instance.attribute(is_login ? "slurm_login_group" : "slurmd_feature");
  if (named.empty()) return group_in(node.name, node.cluster);
  const auto dynamic = std::ranges::find(cluster.nodesets, named, &Nodeset::feature);
  return is_login || dynamic == cluster.nodesets.end() ? named : dynamic->name;
}

Role detect_role(const Instance& instance) {
  const std::string word = instance.attribute("slurm_instance_role");
  const auto role = word.empty() ? Role::kNone : from_name<Role>(word);
  if (!role) {
    throw InputError("the metadata attribute slurm_instance_role is {}; {}", word,
                     suggest(word, {"controller", "login", "compute"}));
  }
  return *role;
}

}  // namespace

Instance local_instance() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string name = host.data();
  return {.id = "machine-" + trim(read_file_if_present("/etc/machine-id").value_or("")),
          .name = name.substr(0, name.find('.'))};
}

std::string slurm_name_of(const Instance& instance) {
  try {
    return instance.attribute("slurm_names").empty() ? instance.name : tpu_name(instance);
  } catch (const InputError&) {
    return instance.name;
  }
}

Node identify(const Instance& instance, const AgentOptions& options, const Cluster& cluster) {
  const std::string told_cluster = instance.attribute("slurm_cluster_name");
  Node node{.instance = instance,
            .audience = {options.role ? *options.role : detect_role(instance), options.nodeset},
            .name = instance.attribute("slurm_names").empty() ? instance.name : tpu_name(instance),
            .cluster = told_cluster.empty() ? cluster.name : told_cluster};
  if (node.audience.group.empty()) node.audience.group = detect_group(node, cluster);

  const bool owns_slurm = cluster.controller && node.audience.role != Role::kNone;
  if (owns_slurm && node.cluster.empty()) {
    throw InputError("the cluster has no name; add name: to the cluster file");
  }
  if (owns_slurm && !cluster.name.empty() && cluster.name != node.cluster) {
    throw InputError(
        "this bundle is for cluster {}, but the VM's slurm_cluster_name is {}; correct one",
        cluster.name, node.cluster);
  }
  // With runners only, a cluster may well have nodesets that the bundle says nothing about.
  const bool must_be_known = (owns_slurm && (options.changes_node() || !options.role)) ||
                             (!options.nodeset.empty() && !cluster.nodesets.empty());
  const std::string& group = node.audience.group;
  if (node.audience.role == Role::kCompute && must_be_known &&
      cluster.find_nodeset(group) == nullptr) {
    if (group.empty()) {
      throw InputError("{} belongs to no nodeset; name the VM {}-NODESET-INDEX, or pass --nodeset",
                       node.name, node.cluster);
    }
    throw InputError("the bundle has no nodeset {}; {}", group,
                     suggest(group, cluster.nodeset_names()));
  }
  return node;
}

}  // namespace slurmboot
