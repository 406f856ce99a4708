#include "agent/slurm/machines.h"

#include <algorithm>

#include "base/json.h"
#include "base/log.h"
#include "base/parallel.h"
#include "cloud/tpus.h"

namespace slurmboot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Machine, type, vcpus, memory_mb, gpus,
                                                threads_per_core, visible_cores, hosts)

namespace {

struct Stored {
  static constexpr int kFormat = 1;
  std::map<std::string, Machine> machines;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stored, machines)

std::string key_of(const Nodeset& nodeset) {
  return nodeset.tpu ? "tpu " + nodeset.tpu->node_type
                     : nodeset.instance_template + " " + nodeset.machine_type;
}

Machine ask_for(GoogleApi& api, const Nodeset& nodeset, const Instance& here) {
  const std::string zone = nodeset.all_zones(here.zone).front();
  if (!nodeset.tpu)
    return read_machine(api, {here.project, zone, nodeset.instance_template, nodeset.machine_type});
  if (here.project.empty())
    throw InputError("off the cloud, the size of a {} slice is not known; set tpu.hosts",
                     nodeset.tpu->node_type);
  return {.type = nodeset.tpu->node_type,
          .hosts = Tpus(api, here.project).hosts_of(zone, nodeset.tpu->node_type)};
}

}  // namespace

Machines Machines::parse(std::string_view text) {
  Machines parsed;
  if (!text.empty())
    parsed.by_key_ = from_stored<Stored>(text, kMachinesFile,
                                         "remove it on the controller, and run `agent` there")
                         .machines;
  return parsed;
}

std::string Machines::text() const { return to_stored(Stored{by_key_}); }

const Machine* Machines::find(const Nodeset& nodeset) const {
  const auto found = by_key_.find(key_of(nodeset));
  return found == by_key_.end() ? nullptr : &found->second;
}

void Machines::add(const Nodeset& nodeset, Machine machine) {
  by_key_[key_of(nodeset)] = std::move(machine);
}

Machines Machines::look_up(const Context& context, const Machines& known) {
  // Nodes that are still on an earlier bundle need the earlier entries.
  Machines machines = known;
  std::map<std::string, const Nodeset*> distinct;
  for (const Nodeset& nodeset : context.cluster().nodesets) {
    if (needs_machine(nodeset) && (context.options.reapply || known.find(nodeset) == nullptr)) {
      distinct.emplace(key_of(nodeset), &nodeset);
    }
  }
  const std::vector wanted(std::from_range, distinct);
  std::mutex mutex;
  parallel_for(wanted.size(), 8, [&](size_t index, size_t /*worker*/) {
    const Nodeset& nodeset = *wanted[index].second;
    const bool has_fallback = known.find(nodeset) != nullptr;
    GoogleApi api(context.credentials,
                  std::min(context.options.fetch_timeout, Seconds(has_fallback ? 10 : 120)), {});
    try {
      Machine machine = ask_for(api, nodeset, context.node.instance);
      const std::scoped_lock lock(mutex);
      machines.add(nodeset, std::move(machine));
    } catch (const TransientError& error) {
      if (!has_fallback) throw;
      log::warn("{}; keeping the known shape of nodeset {}", error.what(), nodeset.name);
    }
  });
  return machines;
}

int slice_hosts(const Nodeset& nodeset, const Machine* machine) {
  if (!nodeset.tpu) return 1;
  const int hosts = needs_machine(nodeset) && machine != nullptr ? machine->hosts
                                                                 : nodeset.tpu->hosts_per_slice();
  if (hosts > 0 && !nodeset.fills_slices_of(hosts)) {
    throw InputError(
        "a {0} slice is {1} nodes; make the node counts of nodeset {2} multiples of {1}",
        nodeset.tpu->node_type, hosts, nodeset.name);
  }
  return std::max(1, hosts);
}

bool needs_machine(const Nodeset& nodeset) {
  if (nodeset.tpu) return nodeset.tpu->hosts_per_slice() == 0;
  const bool is_written_out =
      find_setting(nodeset.node_conf, "CPUs") && find_setting(nodeset.node_conf, "RealMemory");
  return !is_written_out && nodeset.feature.empty() &&
         !(nodeset.machine_type + nodeset.instance_template).empty();
}

}  // namespace slurmboot
