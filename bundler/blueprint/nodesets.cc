#include "bundler/blueprint/nodesets.h"

#include "bundler/blueprint/modules.h"
#include "bundler/blueprint/scripts.h"

namespace slurmboot {
namespace {

Yaml threads_of(Inputs& inputs) {
  if (const Yaml features = inputs.get("advanced_machine_features");
      features && features->kind != YamlNode::Kind::kNull) {
    return as_unknown(features) ? features : field_of(features, "threads_per_core");
  }
  return inputs.flag("enable_smt", false) ? nullptr : make_plain("1", inputs.module.position);
}

/// The Toolkit's default is on, for the machines that can have it.
bool wants_placement(Inputs& inputs, const Yaml& machine_type) {
  return inputs.flag("enable_placement", is_empty(inputs.get("zones"))) &&
         !matches(machine_type->text, "(e2|n1|t2a|t2d|m[123])-.*");
}

Entries vm_entries(Inputs& inputs, const Yaml& cluster, const Yaml& name) {
  const Yaml machine_type = inputs.get("machine_type", "c2-standard-60");
  Yaml source = inputs.conversion.blueprint.supplied({inputs.module.id, "instance_template"},
                                                     inputs.module.position);
  if (!source) source = inputs.get("instance_template");
  // As the Toolkit names it; Terraform adds the end.
  if (is_empty(source))
    source = concatenated({cluster, inputs.text("-compute-"), name, inputs.text("-*")},
                          inputs.module.position);
  const std::vector<Yaml> accelerators = flattened(inputs.get("guest_accelerator"));
  const Yaml gpu = accelerators.empty() ? nullptr : accelerators.front();
  if (const Yaml flex = inputs.get("dws_flex");
      inputs.is_true(as_unknown(flex) ? flex : field_of(flex, "enabled"))) {
    inputs.unsupported("dws_flex", flex->position,
                       "these VMs would be on demand; use a reservation or spot VMs, or a "
                       "ResumeProgram of your own");
  }
  inputs.refuse("future_reservation", "name the reservation in reservation_name once it is active");
  inputs.refuse("placement_max_distance",
                "make the policy yourself, and name it in instance_properties.resourcePolicies");
  for (const char* setting : {"maintenance_interval", "enable_maintenance_reservation",
                              "enable_opportunistic_maintenance", "accelerator_topology"}) {
    inputs.refuse(
        setting,
        "slurmboot does not manage this; do without it, or keep this cluster on the Toolkit");
  }
  const Yaml reservation = inputs.get("reservation_name");
  const bool has_placement = wants_placement(inputs, machine_type) && is_empty(reservation);
  return {{"node_count_static", inputs.get("node_count_static", "0")},
          {"node_count_dynamic_max", inputs.get("node_count_dynamic_max", "10")},
          {"instance_template", source},
          {"machine_type", machine_type},
          {"threads_per_core", threads_of(inputs)},
          {"zone", inputs.get("zone")},
          {"zones", inputs.get("zones")},
          {"zone_target_shape", inputs.get("zone_target_shape")},
          {"enable_spot_vm", inputs.flag("enable_spot_vm", false) ? inputs.boolean(true) : nullptr},
          {"reservation_name", reservation},
          {"enable_placement", has_placement ? inputs.boolean(true) : nullptr},
          {"instance_properties", inputs.get("instance_properties")},
          {"gpu", as_unknown(gpu) ? gpu
                                  : inputs.map({{"count", field_of(gpu, "count")},
                                                {"type", field_of(gpu, "type")}})}};
}

Entries tpu_entries(Inputs& inputs, Inputs& controller) {
  if (const Yaml config = inputs.get("accelerator_config");
      !is_empty(field_of(config, "topology"))) {
    inputs.unsupported("accelerator_config", config->position,
                       "name the slice with node_type, such as v4-16");
  }
  // A TPU goes on the controller's subnetwork anyway, and then its name need not be supplied.
  Yaml subnetwork = inputs.get("subnetwork_self_link");
  const Unknown* own = as_unknown(subnetwork);
  const Yaml other = controller.get("subnetwork_self_link");
  if (own != nullptr && as_unknown(other) && !own->reference.empty() &&
      own->reference == as_unknown(other)->reference)
    subnetwork = nullptr;
  const Yaml account = inputs.get("service_account_email");
  const bool is_public =
      inputs.flag("enable_public_ips", false) || !inputs.flag("disable_public_ips", true);
  return {
      {"node_count_static", inputs.get("node_count_static", "0")},
      {"node_count_dynamic_max", inputs.get("node_count_dynamic_max", "0")},
      {"zone", inputs.get("zone")},
      {"tpu",
       inputs.map({{"node_type", inputs.get("node_type")},
                   {"tf_version", inputs.get("tf_version", "2.14.0")},
                   {"docker_image", inputs.get("docker_image")},
                   {"preemptible", inputs.get("preemptible")},
                   {"preserve_tpu", inputs.get("preserve_tpu")},
                   {"reserved", inputs.get("reserved")},
                   {"data_disks", inputs.get("data_disks")},
                   {"service_account",
                    is_empty(account) ? field_of(inputs.get("service_account"), "email") : account},
                   {"subnetwork", subnetwork},
                   {"enable_public_ip", is_public ? inputs.boolean(true) : nullptr}})}};
}

Yaml convert_nodeset(Inputs& controller, const Module& module, const Yaml& cluster) {
  Inputs inputs(controller.conversion, module);
  inputs.pass_over(kTemplateSettings);
  inputs.pass_over("name slurm_cluster_name slurm_bucket_path");
  const Yaml name = name_of_module(inputs.conversion.blueprint, module);
  Entries entries;
  if (module.kind == "nodeset") {
    entries = vm_entries(inputs, cluster, name);
  } else if (module.kind == "nodeset-tpu") {
    entries = tpu_entries(inputs, controller);
  } else {
    inputs.pass_over("enable_spot_vm");
    const Yaml feature = inputs.get("feature");
    entries = {{"feature", is_empty(feature) ? name : feature}};
  }
  NodeSetup setup(inputs, controller.get("compute_startup_scripts_timeout"), nullptr);
  setup.add_mounts(inputs.get("network_storage"));
  setup.add_script(inputs.get("startup_script"), module.id + ".startup_script");
  entries.insert(entries.begin(), {"name", name});
  entries.insert(entries.end(), {{"node_conf", inputs.get("node_conf")},
                                 {"network_storage", inputs.list(setup.mounts)},
                                 {"startup_script", inputs.list(setup.runners)}});
  return inputs.map(entries);
}

}  // namespace

Entries convert_partitions(Inputs& controller, const Yaml& cluster) {
  Conversion& conversion = controller.conversion;
  std::vector<Yaml> nodesets;
  std::vector<Yaml> partitions;
  std::set<const Module*> converted;
  const auto add_nodeset = [&](const Module& module) {
    if (module.kind != "partition" && converted.insert(&module).second)
      nodesets.push_back(convert_nodeset(controller, module, cluster));
  };
  constexpr std::array kKinds{std::pair{"nodeset", "nodeset"},
                              std::pair{"nodeset_dyn", "nodeset-dynamic"},
                              std::pair{"nodeset_tpu", "nodeset-tpu"}};
  for (const Module* module : conversion.modules_in(controller.get("partitions"), {"partition"})) {
    Inputs inputs(conversion, *module);
    Entries entries{{"partition_name", inputs.get("partition_name")},
                    {"default", inputs.boolean(inputs.flag("is_default", false))},
                    {"enable_job_exclusive", inputs.boolean(inputs.flag("exclusive", true))},
                    {"suspend_time", inputs.get("suspend_time", "300")}};
    for (const char* name : {"resume_timeout", "suspend_timeout", "partition_conf"})
      entries.emplace_back(name, inputs.get(name));
    for (const auto& [input, kind] : kKinds) {
      std::vector<Yaml> names;
      for (const Module* member : conversion.modules_in(inputs.get(input), {kind})) {
        add_nodeset(*member);
        names.push_back(name_of_module(conversion.blueprint, *member));
      }
      entries.emplace_back(std::string("partition_") + input, inputs.list(names));
    }
    NodeSetup setup(inputs, nullptr, nullptr);
    setup.add_mounts(inputs.get("network_storage"));
    entries.emplace_back("network_storage", inputs.list(setup.mounts));
    partitions.push_back(inputs.map(entries));
  }
  for (const auto& [input, kind] : kKinds) {
    for (const Module* module : conversion.modules_in(controller.get(input), {kind, "partition"}))
      add_nodeset(*module);
  }
  return {{"nodesets", controller.list(nodesets)}, {"partitions", controller.list(partitions)}};
}

}  // namespace slurmboot
