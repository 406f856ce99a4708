#include "agent/slurm/shape.h"

#include <algorithm>

#include "agent/slurm/machines.h"
#include "agent/slurm/settings.h"

namespace slurmboot {
namespace {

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

bool has_smt(const std::string& machine_type) {
  return !find_name(machine_type.substr(0, machine_type.find('-')),
                    {"t2a", "t2d", "h3", "c4a", "h4d"});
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

}  // namespace slurmboot
