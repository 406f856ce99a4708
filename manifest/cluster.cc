#include "manifest/cluster.h"

#include <algorithm>

namespace slurmboot {

Strings names_of(RunnerType /*unused*/) { return {"shell", "ansible-local", "data"}; }
Strings names_of(RunPolicy /*unused*/) { return {"every_boot", "on_change", "once"}; }
Strings names_of(Phase /*unused*/) {
  return {"before_mounts", "before_slurm", "after_slurm", "on_preemption"};
}
Strings names_of(Role /*unused*/) { return {"none", "controller", "login", "compute"}; }

std::optional<size_t> find_name(std::string_view word, const Strings& names) {
  const auto same = [](char typed, char known) {
    const auto is_joint = [](char c) { return c == '-' || c == '_'; };
    return std::tolower(static_cast<unsigned char>(typed)) == known ||
           (is_joint(typed) && is_joint(known));
  };
  for (size_t index = 0; index < names.size(); ++index) {
    if (std::ranges::equal(word, names[index], same)) return index;
  }
  return std::nullopt;
}

bool is_same_setting(std::string_view one, std::string_view other) {
  return one.size() == other.size() && lower_case(one) == lower_case(other);
}

std::optional<std::string> find_setting(const Settings& settings, std::string_view name) {
  for (const auto& [key, value] : settings) {
    if (is_same_setting(key, name)) return value;
  }
  return std::nullopt;
}

int Tpu::hosts_per_slice() const {
  if (hosts > 0) return hosts;
  const Strings parts = split(node_type, "-");
  const int size = parts.size() == 2 ? parse_number<int>(parts[1]).value_or(0) : 0;
  if (size <= 0) return 0;
  // These count cores, eight to a host.
  if (find_name(parts[0], {"v2", "v3", "v4", "v5p"})) return std::max(1, size / 8);
  // These count chips: one host up to eight, then four to a host.
  if (find_name(parts[0], {"v5litepod", "v6e"})) return size <= 8 ? 1 : size / 4;
  return 0;
}

Strings Nodeset::all_zones(const std::string& otherwise) const {
  std::set<std::string> others(std::from_range, zones);
  others.erase(zone);
  Strings all(std::from_range, others);
  if (!zone.empty() || all.empty()) all.insert(all.begin(), zone.empty() ? otherwise : zone);
  return all;
}

Strings Partition::nodesets() const {
  Strings names = partition_nodeset;
  names.append_range(partition_nodeset_dyn);
  names.append_range(partition_nodeset_tpu);
  return names;
}

void Cluster::sort_nodesets() { std::ranges::stable_sort(nodesets, {}, &Nodeset::name); }

const Nodeset* Cluster::find_nodeset(std::string_view wanted) const {
  const auto found = std::ranges::lower_bound(nodesets, wanted, {}, &Nodeset::name);
  return found == nodesets.end() || found->name != wanted ? nullptr : &*found;
}

bool Cluster::may_create_vms() const { return controller && !has_own_programs(*controller); }

bool Cluster::has_elastic_nodes() const { return std::ranges::any_of(nodesets, &Nodeset::elastic); }

std::optional<Cluster::Member> Cluster::find_node(const std::string& cluster,
                                                  std::string_view node) const {
  if (!node.starts_with(cluster + "-")) return std::nullopt;
  node.remove_prefix(cluster.size() + 1);
  const Nodeset* nodeset = find_nodeset(node.substr(0, node.find('-')));
  const std::string_view digits = node.substr(node.find('-') + 1);
  const int index = parse_number<int>(digits).value_or(-1);
  if (nodeset == nullptr || !nodeset->feature.empty() || index < 0 ||
      index >= nodeset->node_count() || digits == node || std::to_string(index) != digits) {
    return std::nullopt;
  }
  return Member{nodeset, index};
}

int Cluster::resume_limit(const Nodeset& nodeset) const {
  int longest = 0;
  for (const Partition& partition : partitions) {
    if (!std::ranges::contains(partition.nodesets(), nodeset.name)) continue;
    const auto written =
        parse_number<int>(find_setting(partition.partition_conf, "ResumeTimeout").value_or(""));
    longest = std::max(longest, written.value_or(partition.resume_limit()));
  }
  return longest;
}

Strings Cluster::nodeset_names() const {
  Strings names;
  for (const Nodeset& nodeset : nodesets) names.push_back(nodeset.name);
  return names;
}

bool has_own_programs(const Controller& controller) {
  return find_setting(controller.slurm_conf, "ResumeProgram").has_value();
}

}  // namespace slurmboot
