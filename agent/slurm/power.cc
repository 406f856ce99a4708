#include "agent/slurm/power.h"

#include <algorithm>

namespace slurmboot {
namespace {

constexpr const char* kSlicePlugin =
#include "systemd/job_submit.lua.inc"
    ;

bool has_elastic_slices(const Nodeset& nodeset, const Machines& machines) {
  return nodeset.elastic && nodeset.tpu && slice_hosts(nodeset, machines.find(nodeset)) > 1;
}

}  // namespace

fs::path power_program(const std::string& action) { return fs::path(kProgramRoot) / action; }

Settings power_settings(const Cluster& cluster, const std::string& name, const Machines& machines) {
  const bool is_own = has_own_programs(*cluster.controller);
  Strings exempt;
  for (const Nodeset& nodeset : cluster.nodesets) {
    const bool is_slurms = is_own || (nodeset.elastic && !has_elastic_slices(nodeset, machines));
    const int count = is_slurms ? nodeset.node_count_static : nodeset.node_count();
    if (count > 0 && nodeset.feature.empty()) exempt.push_back(nodes_of(name, nodeset, 0, count));
  }
  if (is_own) return {{"SuspendExcNodes", join(exempt, ",")}};
  // Slurm accepts that a node has no address yet only while power saving is on, which takes some
  // SuspendTime. The partitions' own win over this one.
  Settings settings{{"SuspendTime", "1000000000"}};
  if (cluster.has_elastic_nodes()) {
    settings.insert({{"ResumeProgram", power_program("resume").string()},
                     {"SuspendProgram", power_program("suspend").string()},
                     {"ResumeFailProgram", power_program("suspend").string()},
                     {"ResumeRate", "0"},
                     {"SuspendRate", "0"},
                     {"SuspendExcNodes", join(exempt, ",")}});
    return settings;
  }
  Strings partitions;
  for (const Partition& partition : cluster.partitions)
    partitions.push_back(partition.partition_name);
  settings.insert({{"ResumeProgram", "/bin/true"},
                   {"SuspendProgram", "/bin/true"},
                   {"SuspendExcParts", join(partitions, ",")}});
  return settings;
}

Settings power_settings(const Cluster& cluster, const Partition& partition, SlurmVersion version,
                        const Machines& machines) {
  const bool is_own = has_own_programs(*cluster.controller);
  // Nothing can bring a dynamic node back, and SuspendExcParts misses those that register late.
  const bool never =
      partition.suspend_time < 0 || (!partition.partition_nodeset_dyn.empty() &&
                                     (partition.partition_nodeset.empty() || !is_own));
  Settings settings{{"ResumeTimeout", std::to_string(partition.resume_limit())},
                    {"SuspendTimeout", std::to_string(partition.suspend_limit())},
                    {"SuspendTime", never ? "INFINITE" : std::to_string(partition.suspend_time)}};
  const Strings members = partition.nodesets();
  const bool all_come_back = is_own || std::ranges::all_of(members, [&](const std::string& member) {
                               const Nodeset& nodeset = *cluster.find_nodeset(member);
                               return nodeset.elastic && !has_elastic_slices(nodeset, machines);
                             });
  if (partition.enable_job_exclusive && version >= SlurmVersion{23, 2} && all_come_back)
    settings["PowerDownOnIdle"] = "YES";
  return settings;
}

std::optional<int> idle_limit_for_sync(const Cluster& cluster, const Nodeset& nodeset,
                                       const Machines& machines) {
  bool is_ours = has_elastic_slices(nodeset, machines);
  int longest = 0;
  for (const Partition& partition : cluster.partitions) {
    if (!std::ranges::contains(partition.nodesets(), nodeset.name)) continue;
    const auto written = find_setting(partition.partition_conf, "SuspendTime");
    const int seconds = written ? parse_number<int>(*written).value_or(-1) : partition.suspend_time;
    if (seconds < 0) return std::nullopt;
    longest = std::max(longest, seconds);
    is_ours = is_ours || !partition.partition_nodeset_dyn.empty();
  }
  return is_ours ? std::optional(longest) : std::nullopt;
}

std::string slice_plugin(const Cluster& cluster, const Installation& installation,
                         const Machines& machines) {
  if (!installation.has_lua || find_setting(cluster.controller->slurm_conf, "JobSubmitPlugins"))
    return "";
  std::string table;
  std::string default_partition;
  for (const Partition& partition : cluster.partitions) {
    if (partition.is_default) default_partition = partition.partition_name;
    std::map<int, Strings> features;
    bool is_needed = false;
    for (const std::string& name : partition.partition_nodeset_tpu) {
      const Nodeset& nodeset = *cluster.find_nodeset(name);
      const int hosts = slice_hosts(nodeset, machines.find(nodeset));
      is_needed = is_needed || has_elastic_slices(nodeset, machines);
      for (int slice = 0; slice < nodeset.node_count() / hosts; ++slice)
        features[hosts].push_back(slice_feature(nodeset, slice));
    }
    if (!is_needed || features.empty()) continue;
    table += fmt::format("  [\"{}\"] = {{\n", partition.partition_name);
    for (const auto& [hosts, names] : features) {
      // In brackets, Slurm takes all of a job's nodes from one of the alternatives.
      table += fmt::format("    {{hosts = {}, features = \"{}\"}},\n", hosts,
                           names.size() > 1 ? "[" + join(names, "|") + "]" : names[0]);
    }
    table += "  },\n";
  }
  if (table.empty()) return "";
  return fmt::format("local SLICES = {{\n{}}}\nlocal DEFAULT_PARTITION = \"{}\"\n\n{}", table,
                     default_partition, kSlicePlugin);
}

}  // namespace slurmboot
