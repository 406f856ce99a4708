#include "agent/slurm/shape.h"

#include <algorithm>

#include "base/json.h"
#include "base/log.h"
#include "base/parallel.h"
#include "cloud/tpus.h"

namespace slurmboot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Machine, type, vcpus, memory_mb, gpus,
                                                threads_per_core, visible_cores, hosts)

namespace {

std::string key_of(const Nodeset& nodeset) {
  return nodeset.tpu ? "tpu " + nodeset.tpu->node_type
                     : nodeset.instance_template + " " + nodeset.machine_type;
}

Machine ask_for(GoogleApi& api, const Nodeset& nodeset, const Instance& here) {
  const std::string zone = !nodeset.zone.empty()   ? nodeset.zone
                           : nodeset.zones.empty() ? here.zone
                                                   : nodeset.zones.front();
  if (!nodeset.tpu)
    return read_machine(api, {here.project, zone, nodeset.instance_template, nodeset.machine_type});
  if (here.project.empty())
    throw InputError("off the cloud, the size of a {} slice is not known; set tpu.hosts",
                     nodeset.tpu->node_type);
  return {.type = nodeset.tpu->node_type,
          .hosts = Tpus(api, here.project).hosts_of(zone, nodeset.tpu->node_type)};
}

int sockets_of(const std::string& family, const Machine& machine) {
  if (find_name(family, {"a3", "h3", "h4d"})) return 2;
  // The most vCPUs that fit one socket.
  const std::map<std::string, int> per_socket{{"n1", 64},   {"n2", 31},  {"n2d", 64},
                                              {"c2", 30},   {"c2d", 56}, {"c3", 44},
                                              {"c3d", 180}, {"c4", 48},  {"c4d", 192}};
  const auto known = per_socket.find(family);
  if (known == per_socket.end()) return 1;
  const int most = machine.type.starts_with("n2d-highmem") ? 23 : known->second;
  if ((family == "c3" || family == "c4") && machine.vcpus > 2 * most) return 4;
  return machine.vcpus > most ? 2 : 1;
}

Settings layout(int sockets, int cores, int threads, int memory) {
  return {{"Boards", "1"},
          {"CPUs", std::to_string(cores * threads)},
          {"SocketsPerBoard", std::to_string(sockets)},
          {"CoresPerSocket", std::to_string(cores / sockets)},
          {"ThreadsPerCore", std::to_string(threads)},
          {"RealMemory", std::to_string(memory)}};
}

Settings derive(const Nodeset& nodeset, const Machine& machine) {
  const std::string family = machine.type.substr(0, machine.type.find('-'));
  const bool has_smt = machine.vcpus > 1 && slurmboot::has_smt(machine.type);
  const int asked =
      nodeset.threads_per_core > 0 ? nodeset.threads_per_core : machine.threads_per_core;
  const int cores =
      machine.visible_cores > 0 ? machine.visible_cores : machine.vcpus / (has_smt ? 2 : 1);
  const int sockets = sockets_of(family, machine);
  // What the kernel and the system keep for themselves.
  const int memory = machine.memory_mb - 400 - 30 * (machine.memory_mb / 1024);
  return layout(cores % sockets == 0 ? sockets : 1, cores,
                !has_smt    ? 1
                : asked > 0 ? asked
                            : 2,
                memory);
}

Settings derive(const Tpu& tpu) {
  if (tpu.node_type.starts_with("v2-") || tpu.node_type.starts_with("v3-"))
    return layout(2, 48, 2, 307200);
  return tpu.node_type.starts_with("v4-") ? layout(2, 120, 2, 400000) : Settings();
}

/// Makes a derived layout agree with the parts of one that node_conf gives.
void fit_layout(Shape& derived, const Shape& written) {
  const int memory = derived.number("RealMemory");
  const auto either = [&](const char* name) {
    return written.number(name) > 0 ? written.number(name) : derived.number(name);
  };
  const int sockets =
      written.number("Sockets") > 0 ? written.number("Sockets") : either("SocketsPerBoard");
  const int cores = written.number("CoresPerSocket") > 0
                        ? sockets * written.number("CoresPerSocket")
                        : derived.cpus() / derived.number("ThreadsPerCore");
  derived.settings = layout(sockets, cores, either("ThreadsPerCore"), memory);
  if (written.number("CPUs") > 0 && written.number("CPUs") != derived.cpus()) {
    derived.settings = {{"RealMemory", std::to_string(memory)}};
  } else if (written.number("Sockets") > 0) {
    derived.settings.erase("Boards");
    derived.settings.erase("SocketsPerBoard");
  }
}

}  // namespace

Machines Machines::parse(std::string_view text) {
  Machines machines;
  const Json document = Json::parse(text, nullptr, false);
  if (document.contains("machines")) document["machines"].get_to(machines.by_key_);
  return machines;
}

std::string Machines::text() const {
  return Json{{"format", 1}, {"machines", by_key_}}.dump(2) + "\n";
}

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
  const std::vector wanted(distinct.begin(), distinct.end());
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

bool has_smt(const std::string& machine_type) {
  return !find_name(machine_type.substr(0, machine_type.find('-')),
                    {"t2a", "t2d", "h3", "c4a", "h4d"});
}

int slice_hosts(const Nodeset& nodeset, const Machine* machine) {
  if (!nodeset.tpu) return 1;
  const int hosts = needs_machine(nodeset) && machine != nullptr ? machine->hosts
                                                                 : nodeset.tpu->hosts_per_slice();
  if (hosts > 0 &&
      (nodeset.node_count_static % hosts != 0 || nodeset.node_count_dynamic_max % hosts != 0)) {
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

int Shape::number(const char* name) const {
  return parse_number<int>(find_setting(settings, name).value_or("")).value_or(0);
}

int Shape::cpus() const {
  if (number("CPUs") > 0) return number("CPUs");
  int product = 1;
  for (const char* factor :
       {"Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore"}) {
    product *= std::max(1, number(factor));
  }
  return product;
}

Shape shape_of(const Nodeset& nodeset, const Machine* machine) {
  if (!needs_machine(nodeset)) machine = nullptr;
  Shape shape{nodeset.tpu          ? derive(*nodeset.tpu)
              : machine != nullptr ? derive(nodeset, *machine)
                                   : Settings(),
              nodeset.gpu_count > 0 || machine == nullptr ? nodeset.gpu_count : machine->gpus,
              slice_hosts(nodeset, machine)};
  if (!shape.settings.empty()) fit_layout(shape, {nodeset.node_conf});
  if (shape.gpus > 0) {
    shape.settings["Gres"] = fmt::format("gpu:{}{}{}", nodeset.gpu_type,
                                         nodeset.gpu_type.empty() ? "" : ":", shape.gpus);
  }
  for (const auto& [name, value] : nodeset.node_conf) set_setting(shape.settings, name, value);
  return shape;
}

void set_setting(Settings& settings, const std::string& name,
                 const std::optional<std::string>& value) {
  const std::string lower = lower_case(name);
  const auto same = std::ranges::find_if(settings, [&](const auto& it) {
    return it.first.size() == name.size() && lower_case(it.first) == lower;
  });
  (same == settings.end() ? settings[name] : same->second) = value;
}

}  // namespace slurmboot
