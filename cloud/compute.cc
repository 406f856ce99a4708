#include "cloud/compute.h"

#include "base/json.h"

namespace slurmboot {
namespace {

int total_of(const Json& resource, const char* list, const char* count) {
  int total = 0;
  for (const Json& item : resource.value(list, Json::array())) total += item.value(count, 0);
  return total;
}

std::string template_path(const std::string& project, const std::string& name) {
  if (const size_t start = name.find("projects/"); start != std::string::npos)
    return name.substr(start);
  const bool is_bare = !name.contains('/');
  return fmt::format("projects/{}/{}{}", project, is_bare ? "global/instanceTemplates/" : "", name);
}

}  // namespace

Json read_template(GoogleApi& api, const std::string& project, const std::string& name) {
  const std::string path = template_path(project, name);
  if (!path.ends_with('*')) return api.call(compute_read(path));
  const std::string filter = "name eq " + replace_all(last_part(path), "*", ".*");
  Json newest = Json::object();
  api.list(compute_read(path.substr(0, path.rfind('/')) + "?filter=" + percent_encode(filter)),
           [&](const Json& page) {
             for (const Json& item : page.value("items", Json::array())) {
               if (item.value("creationTimestamp", "") > newest.value("creationTimestamp", ""))
                 newest = item;
             }
           });
  if (newest.empty()) {
    throw ApiError(
        404, "notFound",
        fmt::format("no instance template matches {}; create it, or correct instance_template",
                    path));
  }
  return newest;
}

Machine read_machine(GoogleApi& api, const MachineQuery& query) {
  Machine machine{query.machine_type};
  const std::string& name = query.instance_template;
  std::string project = query.project;
  if (project.empty() && matches(name, "(.*/)?projects/[^/]+/.*"))
    project = split(template_path("", name), "/").at(1);
  if (project.empty() || query.zone.empty()) {
    throw InputError(
        "cannot look up {} without a project and a zone; give the nodeset a zone and a full "
        "instance_template, or node_conf with CPUs and RealMemory",
        name.empty() ? machine.type : name);
  }
  if (!name.empty()) {
    const Json properties = read_template(api, project, name).value("properties", Json::object());
    const Json features = properties.value("advancedMachineFeatures", Json::object());
    if (machine.type.empty()) machine.type = last_part(properties.value("machineType", ""));
    machine.gpus = total_of(properties, "guestAccelerators", "acceleratorCount");
    machine.threads_per_core = features.value("threadsPerCore", 0);
    machine.visible_cores = features.value("visibleCoreCount", 0);
  }

  const Json type = api.call(compute_read(fmt::format(
      "projects/{}/zones/{}/machineTypes/{}", project, query.zone, percent_encode(machine.type))));
  machine.vcpus = type.at("guestCpus");
  machine.memory_mb = type.at("memoryMb");
  if (machine.gpus == 0) machine.gpus = total_of(type, "accelerators", "guestAcceleratorCount");
  return machine;
}

}  // namespace slurmboot
