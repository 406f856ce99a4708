#include "cloud/compute.h"

#include "base/json.h"

namespace slurmboot {
namespace {

constexpr const char* kRole = "roles/compute.viewer";

int total_of(const Json& resource, const char* list, const char* count) {
  int total = 0;
  for (const Json& item : resource.value(list, Json::array())) total += item.value(count, 0);
  return total;
}

}  // namespace

Machine read_machine(GoogleApi& api, const MachineQuery& query) {
  Machine machine{query.machine_type};
  std::string project = query.project;
  if (const std::string& name = query.instance_template; !name.empty()) {
    const size_t start = name.find("projects/");
    const std::string path =
        start != std::string::npos
            ? name.substr(start)
            : fmt::format("projects/{}/{}{}", project,
                          name.find('/') == std::string::npos ? "global/instanceTemplates/" : "",
                          name);
    if (project.empty()) project = split(path, "/").at(1);
    const Json properties =
        api.get("compute", "/compute/v1/" + path, kRole).value("properties", Json::object());
    const Json features = properties.value("advancedMachineFeatures", Json::object());
    if (machine.type.empty()) machine.type = properties.value("machineType", "");
    machine.type.erase(0, machine.type.rfind('/') + 1);
    machine.gpus = total_of(properties, "guestAccelerators", "acceleratorCount");
    machine.threads_per_core = features.value("threadsPerCore", 0);
    machine.visible_cores = features.value("visibleCoreCount", 0);
  }
  if (project.empty() || query.zone.empty()) {
    throw InputError(
        "cannot look up machine type {} without a project and a zone; give the nodeset a "
        "zone and a full instance_template, or node_conf with CPUs and RealMemory",
        machine.type);
  }
  const Json type = api.get("compute",
                            fmt::format("/compute/v1/projects/{}/zones/{}/machineTypes/{}", project,
                                        query.zone, percent_encode(machine.type)),
                            kRole);
  machine.vcpus = type.at("guestCpus");
  machine.memory_mb = type.at("memoryMb");
  if (machine.gpus == 0) machine.gpus = total_of(type, "accelerators", "guestAcceleratorCount");
  return machine;
}

}  // namespace slurmboot
