#include "agent/slurm/config.h"

#include <algorithm>

#include "agent/slurm/hosts.h"
#include "agent/slurm/power.h"
#include "agent/slurm/settings.h"
#include "agent/slurm/shape.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

constexpr const char* kHeader =
    "# Written by slurmboot, which undoes edits. Change the cluster file instead.\n";
/// Room for nodes that register themselves.
constexpr int kDynamicNodes = 10000;

using Shapes = std::map<std::string, Shape>;

bool knows_all_memory(const Cluster& cluster, const Shapes& shapes) {
  return std::ranges::all_of(cluster.nodesets, [&](const Nodeset& nodeset) {
    return !nodeset.feature.empty() || nodeset.node_count() == 0 ||
           shapes.at(nodeset.name).number("RealMemory") > 0;
  });
}

void add_accounting(Settings& settings, const std::vector<ControllerHost>& hosts, bool has_gpus) {
  settings["AccountingStorageType"] = "accounting_storage/slurmdbd";
  settings["AccountingStorageHost"] = address_of(hosts.front());
  if (hosts.size() > 1) settings["AccountingStorageBackupHost"] = address_of(hosts.back());
  if (has_gpus) settings["AccountingStorageTRES"] = "gres/gpu";
  settings["JobAcctGatherType"] = "jobacct_gather/linux";
}

Settings global_settings(const Cluster& cluster, const std::vector<ControllerHost>& hosts,
                         const Installation& installation, const Shapes& shapes, Settings power) {
  const Controller& controller = *cluster.controller;
  const bool has_gpus =
      std::ranges::any_of(shapes, [](const auto& it) { return it.second.gpus > 0; });
  int nodes = 0;
  for (const Nodeset& nodeset : cluster.nodesets) {
    if (nodeset.feature.empty()) nodes += nodeset.node_count();
  }
  Settings settings{
      {"AuthType", controller.enable_slurm_auth ? "auth/slurm" : "auth/munge"},
      {"CredType", controller.enable_slurm_auth ? "cred/slurm" : "cred/munge"},
      {"SlurmUser", "slurm"},
      {"StateSaveLocation", kSlurmStateDirectory},
      {"SlurmdSpoolDir", "/var/spool/slurmd"},
      {"SlurmctldPidFile", "/run/slurmctld/slurmctld.pid"},
      {"SlurmdPidFile", "/run/slurmd.pid"},
      {"SlurmctldLogFile", fmt::format("{}/slurmctld.log", kSlurmLogDirectory)},
      {"SlurmdLogFile", fmt::format("{}/slurmd.log", kSlurmLogDirectory)},
      {"SlurmctldPort", slurmctld_port(controller)},
      {"SlurmdPort", "6818"},
      {"SelectType", "select/cons_tres"},
      {"SelectTypeParameters", knows_all_memory(cluster, shapes) ? "CR_Core_Memory" : "CR_Core"},
      {"ProctrackType", "proctrack/cgroup"},
      {"TaskPlugin", "task/affinity,task/cgroup"},
      {"MpiDefault", "none"},
      {"ReturnToService", "2"},
      // Nodes do not know each other's addresses, so none can forward for another.
      {"TreeWidth", "65533"},
      // Rounded up, since a change takes a restart.
      {"MaxNodeCount", std::to_string((nodes / kDynamicNodes + 2) * kDynamicNodes)},
      // Always set: declaring it later would take a restart of every daemon.
      {"GresTypes", "gpu"}};
  if (installation.version < SlurmVersion{23, 2}) settings["PrivateData"] = "cloud";
  if (controller.enable_accounting) add_accounting(settings, hosts, has_gpus);
  if (installation.has_jwt) settings.merge(jwt_settings());
  settings.merge(power);
  const std::map<std::string, std::string> hook_settings{{"prolog", "Prolog"},
                                                         {"epilog", "Epilog"},
                                                         {"task_prolog", "TaskProlog"},
                                                         {"task_epilog", "TaskEpilog"}};
  for (const Hook& hook : controller.hooks)
    settings[hook_settings.at(hook.kind)] = hook_path(hook.kind).string();

  settings = overridden(std::move(settings), controller.slurm_conf);
  require_items(settings, "SlurmctldParameters", {"enable_configless"});
  if (installation.version < kSlurm2311)
    require_items(settings, "SlurmctldParameters", {"cloud_reg_addrs"});
  return settings;
}

std::string node_lines(const std::string& cluster, const Nodeset& nodeset, const Shape& shape) {
  if (!nodeset.feature.empty())
    return fmt::format("NodeSet={} Feature={}\n", nodeset.name, nodeset.feature);
  if (nodeset.node_count() == 0) return "";
  const int slice = shape.hosts;
  const int per_line = slice > 1 ? slice : nodeset.node_count();
  std::string text;
  for (int first = 0; first < nodeset.node_count(); first += per_line) {
    // CLOUD: a node's address is learnt when it registers, not looked up at start.
    Settings settings = overridden({{"State", "CLOUD"}}, shape.settings);
    if (slice > 1) {
      require_items(settings, find_setting(settings, "Feature") ? "Feature" : "Features",
                    {slice_feature(nodeset, first / slice)});
    }
    text += fmt::format("NodeName={}{}\n", nodes_of(cluster, nodeset, first, per_line),
                        assignments(settings, " ", ""));
  }
  return text + fmt::format("NodeSet={} Nodes={}\n", nodeset.name,
                            nodes_of(cluster, nodeset, 0, nodeset.node_count()));
}

std::string partition_line(const Cluster& cluster, const Partition& partition, const Shapes& shapes,
                           Settings settings) {
  settings.insert({{"State", "UP"}, {"MaxTime", "INFINITE"}});
  if (partition.is_default) settings["Default"] = "YES";
  if (partition.enable_job_exclusive) settings["OverSubscribe"] = "EXCLUSIVE";
  // The least over its nodesets, so that a job with the defaults fits any of its nodes.
  const auto offer = [&](const char* name, int value) {
    const int least = parse_number<int>(settings[name].value_or("")).value_or(value);
    settings[name] = std::to_string(std::max(1, std::min(least, value)));
  };
  const auto is_written = [&](const char* name) {
    return find_setting(partition.partition_conf, name) ||
           find_setting(cluster.controller->slurm_conf, name);
  };
  Strings members;
  for (const std::string& name : partition.nodesets()) {
    const Nodeset& nodeset = *cluster.find_nodeset(name);
    const Shape& shape = shapes.at(name);
    if (nodeset.feature.empty() && nodeset.node_count() == 0) continue;
    members.push_back(name);
    if (shape.gpus > 0 && !is_written("DefCpuPerGPU"))
      offer("DefCpuPerGPU", shape.cpus() / shape.gpus);
    if (shape.number("RealMemory") > 0 && !is_written("DefMemPerCPU") &&
        !is_written("DefMemPerNode") && !is_written("DefMemPerGPU")) {
      offer("DefMemPerCPU",
            (shape.number("RealMemory") - shape.number("MemSpecLimit")) / shape.cpus());
    }
  }
  settings["Nodes"] = join(members, ",");
  return fmt::format("PartitionName={}{}\n", partition.partition_name,
                     assignments(overridden(settings, partition.partition_conf), " ", ""));
}

/// The settings that running daemons cannot take up.
std::string fixed_settings(const Settings& settings, SlurmVersion version) {
  std::string text;
  for (const auto& [key, value] : settings) {
    const std::string name = lower_case(key);
    const bool is_plugin = name.ends_with("type") || name.ends_with("plugin") ||
                           name == "maxnodecount" || name == "selecttypeparameters" ||
                           name == "grestypes";
    if (name.starts_with("auth") || name.ends_with("port") || (is_plugin && version < kSlurm2311)) {
      text += name + "=" + value.value_or("") + "\n";
    }
  }
  return text;
}

}  // namespace

fs::path hook_path(const std::string& kind) { return fs::path(kProgramRoot) / "hooks" / kind; }

fs::path jwt_key_path() { return fs::path(kSlurmStateDirectory) / "jwt_hs256.key"; }

Settings jwt_settings() {
  return {{"AuthAltTypes", "auth/jwt"},
          {"AuthAltParameters", "jwt_key=" + jwt_key_path().string()}};
}

std::string node_restart_mark(const Cluster& cluster, SlurmVersion version) {
  std::string text = fixed_settings(cluster.controller->slurm_conf, version);
  if (version >= kSlurm2311) return text;
  for (const Nodeset& nodeset : cluster.nodesets) {
    if (nodeset.feature.empty()) text += fmt::format("{} {}\n", nodeset.name, nodeset.node_count());
  }
  return text;
}

SlurmConfig make_config(const Cluster& cluster, const std::string& name,
                        const Installation& installation, const Machines& machines,
                        const std::string& address) {
  const Controller& controller = *cluster.controller;
  if (controller.enable_slurm_auth && installation.version < kSlurm2311) {
    throw InputError("enable_slurm_auth needs Slurm 23.11 or later; upgrade Slurm, or use munge");
  }
  Shapes shapes;
  std::string nodes;
  std::string gres = kHeader;
  for (const Nodeset& nodeset : cluster.nodesets) {
    const Shape& shape = shapes[nodeset.name] = shape_of(nodeset, machines.find(nodeset));
    nodes += node_lines(name, nodeset, shape);
    if (shape.gpus == 0 || nodeset.node_count() == 0) continue;
    gres += fmt::format("NodeName={} Name=gpu{}{} File={}\n",
                        nodes_of(name, nodeset, 0, nodeset.node_count()),
                        nodeset.gpu_type.empty() ? "" : " Type=", nodeset.gpu_type,
                        range_of("/dev/nvidia", 0, shape.gpus));
  }
  std::string identity = "ClusterName=" + name + "\n";
  const std::vector<ControllerHost> hosts = controller_hosts(controller, name, address);
  for (const ControllerHost& host : hosts) {
    identity += fmt::format("SlurmctldHost={}{}\n", host.name,
                            host.address.empty() ? "" : "(" + host.address + ")");
  }
  Settings power = power_settings(cluster, name, machines);
  const std::string plugin = slice_plugin(cluster, installation, machines);
  if (!plugin.empty()) power["JobSubmitPlugins"] = "lua";
  const Settings settings = global_settings(cluster, hosts, installation, shapes, std::move(power));
  std::string text = kHeader + identity + assignments(settings, "", "\n") + "\n" + nodes + "\n";
  for (const Partition& partition : cluster.partitions) {
    text += partition_line(cluster, partition, shapes,
                           power_settings(cluster, partition, installation.version, machines));
  }
  const Settings cgroup{{"ConstrainCores", "yes"},
                        {"ConstrainDevices", "yes"},
                        {"ConstrainRAMSpace", knows_all_memory(cluster, shapes) ? "yes" : "no"}};
  SlurmConfig config{
      {{"slurm.conf", text},
       {"gres.conf", gres},
       {"cgroup.conf",
        kHeader + assignments(overridden(cgroup, controller.cgroup_conf), "", "\n")}},
      sha256(identity + fixed_settings(settings, installation.version) +
             (installation.version < kSlurm2311 ? nodes : ""))};
  if (!plugin.empty()) config.files["job_submit.lua"] = plugin;
  return config;
}

}  // namespace slurmboot
