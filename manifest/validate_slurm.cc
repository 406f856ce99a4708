#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "manifest/audience.h"
#include "manifest/validate.h"

namespace slurmboot {
namespace {

constexpr int kMaxNodes = 1'000'000;

bool is_lower_word(const std::string& name, std::string_view others, size_t longest) {
  return is_word(name, others) && name == lower_case(name) && name.size() <= longest &&
         !name.starts_with('-');
}

bool is_network(const std::string& text) {
  const size_t slash = text.find('/');
  const std::string host = text.substr(0, slash);
  const bool is_v6 = host.contains(':');
  in6_addr address{};
  return ::inet_pton(is_v6 ? AF_INET6 : AF_INET, host.c_str(), &address) == 1 &&
         (slash == std::string::npos ||
          parse_number<unsigned>(text.substr(slash + 1)).value_or(999) <= (is_v6 ? 128 : 32));
}

/// `ours` are the names that the agent depends on, in lower case.
void validate_settings(const Settings& settings, const Origin& origin, const Strings& ours,
                       Diagnostics& diagnostics) {
  std::set<std::string> seen;
  for (const auto& [key, value] : settings) {
    const std::string name = lower_case(key);
    const std::string text = value.value_or("");
    if (!is_word(key, "_")) {
      diagnostics.error(origin, "a Slurm setting's name holds only letters, digits and _",
                        "write each as Name: value");
    } else if (!seen.insert(name).second) {
      diagnostics.error(origin, key + " is set twice, in different letter case", "keep one");
    } else if (find_name(name, ours)) {
      diagnostics.error(origin, key + " is set by slurmboot", "remove it");
    } else if (name.ends_with("pass") && !text.starts_with('/')) {
      diagnostics.error(origin, key + " is a password, and a bundle must hold none", "remove it");
    } else if (has_control_character(text) || text.find_first_of("\"\\") != std::string::npos) {
      diagnostics.error(origin, "the value of " + key + " holds a line break, a \" or a \\",
                        "remove it; values with spaces are quoted for you");
    }
  }
}

void validate_controller(const Cluster& cluster, const Controller& controller,
                         Diagnostics& diagnostics) {
  const auto refuse = [&](const std::string& key, const std::string& message, const char* remedy) {
    diagnostics.error(controller.origin.at(key), message, remedy);
  };
  for (const ControllerHost& host : controller.hosts) {
    if (!is_lower_word(host.name, "-", 63) ||
        (!host.address.empty() && !is_lower_word(host.address, ".-", 253))) {
      refuse("hosts", "each host needs its short host name, and may have an address",
             "write {name: hpc-controller, address: 10.0.0.2}");
    }
  }
  const bool shared_state = state_share(cluster).has_value();
  for (const Mount& mount : mounts_for(cluster, {Role::kController})) {
    if (mount.local_mount != kSlurmStateDirectory) continue;
    if (mount.optional || !mount.fs_type.starts_with("nfs")) {
      diagnostics.error(mount.origin, "Slurm's state share must be NFS, and cannot be optional",
                        "use fs_type: nfs without optional");
    }
  }
  if (controller.is_pair()) {
    if (controller.hosts.size() > 2 || controller.hosts[0].name == controller.hosts[1].name) {
      refuse("hosts", "there can be one controller, or two different ones",
             "list the primary first");
    }
    if (std::ranges::contains(controller.hosts, "", &ControllerHost::address)) {
      diagnostics.warn(controller.origin.at("hosts"),
                       "a controller's name resolves only within its zone",
                       "give both an address, unless all VMs share one zone");
    }
    if (!shared_state) {
      refuse("hosts", "two controllers need a shared /var/spool/slurm",
             "add it to the controller's network_storage");
    }
    if (controller.cloudsql_secret.empty()) {
      refuse("hosts", "two controllers need an external database", "add cloudsql: {secret: NAME}");
    }
  }
  if (!controller.cloudsql_secret.empty() && !controller.enable_accounting) {
    refuse("cloudsql", "cloudsql is for accounting, which is turned off", "keep one of the two");
  }
  if (!controller.cloudsql_secret.empty() && !is_secret_name(controller.cloudsql_secret)) {
    refuse("cloudsql", "this is not the name of a secret", "write NAME or projects/P/secrets/NAME");
  }
  if (!controller.state_disk.empty() && shared_state) {
    refuse("state_disk", "a state disk and a share both want /var/spool/slurm", "keep one");
  }
  for (const auto& [key, path] : {std::pair{"state_disk", controller.state_disk},
                                  std::pair{"auth_key_file", controller.auth_key_file}}) {
    if (!path.empty() && (!path.starts_with('/') || !is_word(path, "/._-:"))) {
      refuse(key, fmt::format("{} must name an absolute path", key),
             "use letters, digits and /._-");
    }
  }
  if (!std::ranges::all_of(controller.allowed_networks, is_network)) {
    refuse("allowed_networks", "allowed_networks holds something that is not a network",
           "write each like 10.80.0.0/24");
  }
  validate_settings(controller.slurm_conf, controller.origin.at("slurm_conf"),
                    {"clustername", "slurmctldhost", "statesavelocation", "slurmuser", "authtype",
                     "credtype", "nodename", "nodeset", "partitionname", "include"},
                    diagnostics);
  validate_settings(controller.cgroup_conf, controller.origin.at("cgroup_conf"), {"include"},
                    diagnostics);
  validate_settings(
      controller.slurmdbd_conf, controller.origin.at("slurmdbd_conf"),
      {"include", "authtype", "dbdhost", "dbdaddr", "dbdbackuphost", "dbdport", "slurmuser",
       "storagetype", "storagehost", "storageport", "storageuser", "storageloc"},
      diagnostics);
  std::set<std::string> hooks;
  for (const Hook& hook : controller.hooks) {
    if (!std::ranges::contains(kHookKinds, hook.kind))
      diagnostics.error(hook.origin, "unknown kind of script", "build the bundle again");
    if (!is_word(hook.filename, "._-") || hook.filename.starts_with('.') ||
        !hooks.insert(hook.kind + "/" + hook.filename).second) {
      diagnostics.error(hook.origin.at("filename"), "each script needs a filename of its own",
                        "use letters, digits and ._-");
    }
  }
}

void validate_shape(const Nodeset& nodeset, Diagnostics& diagnostics) {
  const auto refuse = [&](const char* key, const std::string& message, const char* remedy) {
    diagnostics.error(nodeset.origin.at(key), message, remedy);
  };
  validate_settings(nodeset.node_conf, nodeset.origin.at("node_conf"), {"nodename", "include"},
                    diagnostics);
  for (const char* key : {"CPUs", "RealMemory", "Boards", "Sockets", "SocketsPerBoard",
                          "CoresPerSocket", "ThreadsPerCore"}) {
    if (parse_number<int>(find_setting(nodeset.node_conf, key).value_or("1")).value_or(0) < 1) {
      refuse("node_conf", fmt::format("{} must be a whole number above 0", key),
             "write digits only; memory is in MiB");
    }
  }
  for (const auto& [key, value] :
       {std::pair{"machine_type", nodeset.machine_type}, std::pair{"zone", nodeset.zone},
        std::pair{"gpu", nodeset.gpu_type}, std::pair{"feature", nodeset.feature}}) {
    if (!value.empty() && !is_word(value, "._-")) {
      refuse(key, fmt::format("{} holds a character that no such name has", key),
             "use letters, digits and ._-");
    }
  }
  const std::string_view name = nodeset.instance_template;
  if (!name.empty() &&
      !is_word(name.substr(0, name.size() - (name.ends_with('*') ? 1 : 0)), "._-:/")) {
    refuse("instance_template", "this is not the name of a template",
           "write projects/P/global/instanceTemplates/NAME");
  }
  if (nodeset.threads_per_core > 2) refuse("threads_per_core", "too many threads", "use 1 or 2");
  if (!nodeset.tpu) return;
  const int hosts = nodeset.tpu->hosts_per_slice();
  // For a nodeset that it creates, the controller asks Cloud TPU.
  if (hosts == 0 && !(nodeset.elastic && is_word(nodeset.tpu->node_type, "-"))) {
    refuse("tpu", "the number of VMs in a slice of this node_type is not known",
           "write node_type like v3-8, or add hosts: N");
  } else if (hosts > 0 && !nodeset.fills_slices_of(hosts)) {
    diagnostics.error(nodeset.origin.at("tpu"),
                      fmt::format("a {} slice is {} nodes", nodeset.tpu->node_type, hosts),
                      fmt::format("make the node counts multiples of {}", hosts));
  }
  const std::string image = nodeset.tpu->docker_image + nodeset.tpu->tf_version;
  if (!is_word(image, "._-:/@") || image.starts_with('-')) {
    refuse("tpu", "docker_image or tf_version is not a valid name", "write REGISTRY/IMAGE:TAG");
  }
}

void validate_nodesets(const Cluster& cluster, Diagnostics& diagnostics) {
  std::set<std::string> names;
  std::set<std::string> features;
  int64_t nodes = 0;
  for (const Nodeset& nodeset : cluster.nodesets) {
    const auto refuse = [&](const char* key, const std::string& message, const char* remedy) {
      diagnostics.error(nodeset.origin.at(key), message, remedy);
    };
    if (!is_lower_word(nodeset.name, "", 32)) {
      refuse("name", "a nodeset needs a name of up to 32 lower-case letters and digits",
             "it is part of its nodes' host names, between hyphens");
    } else if (!names.insert(nodeset.name).second) {
      refuse("name", "two nodesets are named " + nodeset.name, "rename one");
    }
    const int64_t count = int64_t{nodeset.node_count_static} + nodeset.node_count_dynamic_max;
    nodes += count;
    if (nodes > kMaxNodes) {
      refuse("name", fmt::format("the cluster has over {} nodes", kMaxNodes), "lower the counts");
    }
    const auto breaks_unit_file = [](const auto& it) {
      return it.second && !is_word(*it.second, "._-:,/");
    };
    if (!nodeset.feature.empty() && std::ranges::any_of(nodeset.node_conf, breaks_unit_file)) {
      refuse("node_conf", "a dynamic node passes node_conf on its command line",
             "use only letters, digits and ._-:,/ in values");
    }
    if (!nodeset.feature.empty() &&
        (nodeset.tpu || nodeset.gpu_count > 0 || nodeset.node_count_static > 0 ||
         !features.insert(nodeset.feature).second)) {
      refuse("feature",
             "a dynamic nodeset needs a feature of its own, and no tpu, gpu or static nodes",
             "remove one or the other");
    }
    if (cluster.controller && nodeset.feature.empty() && count == 0) {
      diagnostics.warn(nodeset.origin, "nodeset " + nodeset.name + " has no nodes",
                       "set node_count_static or node_count_dynamic_max");
    }
    const bool has_shape =
        !(nodeset.machine_type + nodeset.instance_template + nodeset.feature).empty() ||
        find_setting(nodeset.node_conf, "RealMemory") ||
        (nodeset.tpu && matches(nodeset.tpu->node_type, "v[234]-.*"));
    if (cluster.controller && count > 0 && !has_shape) {
      diagnostics.warn(
          nodeset.origin,
          "the memory of nodeset " + nodeset.name + " is not known, so no job's memory is limited",
          "set machine_type, instance_template, or node_conf with CPUs and RealMemory");
    }
    validate_shape(nodeset, diagnostics);
    validate_creation(cluster, nodeset, diagnostics);
  }
}

void validate_members(const Cluster& cluster, const Partition& partition, const std::string& key,
                      const Strings& members, Diagnostics& diagnostics) {
  const Origin origin = partition.origin.at(key);
  for (const std::string& name : members) {
    const Nodeset* nodeset = cluster.find_nodeset(name);
    if (nodeset == nullptr) {
      diagnostics.error(origin, "there is no nodeset " + name,
                        suggest(name, cluster.nodeset_names()));
      continue;
    }
    const std::string right_key = nodeset->tpu               ? "partition_nodeset_tpu"
                                  : nodeset->feature.empty() ? "partition_nodeset"
                                                             : "partition_nodeset_dyn";
    if (key != right_key) {
      diagnostics.error(origin, fmt::format("nodeset {} does not belong in {}", name, key),
                        "list it in " + right_key);
    } else if (partition.enable_job_exclusive && nodeset->node_count_static > 0) {
      diagnostics.error(partition.origin.at("enable_job_exclusive"),
                        "an exclusive partition powers nodes down after each job, but " + name +
                            " has static nodes",
                        "use node_count_dynamic_max");
    }
  }
}

void validate_partitions(const Cluster& cluster, Diagnostics& diagnostics) {
  std::set<std::string> names;
  int defaults = 0;
  for (const Partition& partition : cluster.partitions) {
    const auto refuse = [&](const char* key, const std::string& message, const char* remedy) {
      diagnostics.error(partition.origin.at(key), message, remedy);
    };
    const std::string& name = partition.partition_name;
    if (!is_word(name, "._-") || lower_case(name) == "default" || !names.insert(name).second) {
      refuse("partition_name",
             "each partition needs a partition_name of its own, other than default",
             "use letters, digits and ._-");
    }
    if (partition.is_default && ++defaults > 1) {
      refuse("default", "another partition is the default already", "keep one");
    }
    if (!partition.partition_nodeset_tpu.empty() &&
        partition.nodesets().size() > partition.partition_nodeset_tpu.size()) {
      refuse("partition_nodeset_tpu", "TPU and other nodesets cannot share a partition",
             "give the TPUs their own");
    }
    validate_members(cluster, partition, "partition_nodeset", partition.partition_nodeset,
                     diagnostics);
    validate_members(cluster, partition, "partition_nodeset_dyn", partition.partition_nodeset_dyn,
                     diagnostics);
    validate_members(cluster, partition, "partition_nodeset_tpu", partition.partition_nodeset_tpu,
                     diagnostics);
    validate_settings(partition.partition_conf, partition.origin.at("partition_conf"),
                      {"partitionname", "include"}, diagnostics);
  }
}

}  // namespace

void validate_slurm(const Cluster& cluster, Diagnostics& diagnostics) {
  if (!cluster.name.empty() && !is_lower_word(cluster.name, "-", 20)) {
    diagnostics.error(cluster.origin.at("name"), "the cluster's name is part of every host name",
                      "use up to 20 lower-case letters, digits and hyphens");
  }
  std::set<std::string> groups;
  for (const LoginGroup& group : cluster.login_nodes) {
    if (!is_lower_word(group.group_name, "-", 32) || !groups.insert(group.group_name).second) {
      diagnostics.error(group.origin.at("group_name"),
                        "each login group needs a group_name of its own",
                        "use lower-case letters, digits and hyphens");
    }
  }
  if (cluster.controller) validate_controller(cluster, *cluster.controller, diagnostics);
  validate_nodesets(cluster, diagnostics);
  validate_partitions(cluster, diagnostics);
}

}  // namespace slurmboot
