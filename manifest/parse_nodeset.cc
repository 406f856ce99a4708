#include "manifest/parse_nodeset.h"

#include "base/json.h"
#include "manifest/parse_scope.h"
#include "manifest/yaml_json.h"

namespace slurmboot {
namespace {

Tpu parse_tpu(Fields& parent) {
  Fields fields = parent.nested(parent.get("tpu"), "tpu");
  Tpu tpu;
  fields.read("node_type", tpu.node_type);
  fields.read("tf_version", tpu.tf_version);
  fields.read("docker_image", tpu.docker_image);
  fields.read("hosts", tpu.hosts);
  fields.read("runtime_version", tpu.runtime_version);
  fields.read("preemptible", tpu.preemptible);
  fields.read("preserve_tpu", tpu.preserve_tpu);
  fields.read("reserved", tpu.reserved);
  fields.read("service_account", tpu.service_account);
  fields.read("subnetwork", tpu.subnetwork);
  fields.read("enable_public_ip", tpu.enable_public_ip);
  fields.read("data_disks", tpu.data_disks);
  return tpu;
}

std::string parse_instance_properties(Fields& fields) {
  const Yaml written = fields.get("instance_properties");
  Json properties = written ? Json(json_of(written)) : Json::object();
  const auto as_text = [](Json& value) {
    value = value.is_string() ? value.get<std::string>() : value.dump();
  };
  const Json::json_pointer items("/metadata/items");
  const bool is_well_formed = properties.is_object() &&
                              properties.value("labels", Json::object()).is_object() &&
                              (!properties.contains("metadata") ||
                               (properties.contains(items) && properties[items].is_array() &&
                                std::ranges::all_of(properties[items], [](const Json& item) {
                                  return item.contains("key") && item.contains("value");
                                })));
  if (!is_well_formed) {
    fields.error("instance_properties",
                 "this is not in the form of Compute Engine's InstanceProperties",
                 "write it like {labels: {team: ml}, metadata: {items: [{key: k, value: v}]}}");
    return "{}";
  }
  // The service takes only text here, and YAML would make 7 a number.
  if (properties.contains("labels")) std::ranges::for_each(properties["labels"], as_text);
  if (properties.contains(items)) {
    for (Json& item : properties[items]) std::ranges::for_each(item, as_text);
  }
  return properties.dump();
}

void parse_creation(Fields& fields, Nodeset& nodeset, bool may_create) {
  nodeset.elastic =
      may_create && nodeset.feature.empty() && (nodeset.tpu || !nodeset.instance_template.empty());
  fields.read("elastic", nodeset.elastic);
  fields.read("zones", nodeset.zones);
  fields.read("zone_target_shape", nodeset.zone_target_shape);
  fields.read("enable_spot_vm", nodeset.enable_spot_vm);
  fields.read("reservation_name", nodeset.reservation_name);
  fields.read("enable_placement", nodeset.enable_placement);
  fields.read("keep_failed_vm", nodeset.keep_failed_vm);
  nodeset.instance_properties = parse_instance_properties(fields);
}

}  // namespace

Nodeset parse_nodeset(Fields& fields, bool may_create) {
  Nodeset nodeset{.origin = fields.origin()};
  fields.read("name", nodeset.name);
  fields.read("nodeset_name", nodeset.name);
  fields.read("node_count_static", nodeset.node_count_static);
  fields.read("node_count_dynamic_max", nodeset.node_count_dynamic_max);
  fields.read("instance_template", nodeset.instance_template);
  fields.read("machine_type", nodeset.machine_type);
  fields.read("zone", nodeset.zone);
  fields.read("threads_per_core", nodeset.threads_per_core);
  fields.read("node_conf", nodeset.node_conf);
  fields.read("feature", nodeset.feature);
  nodeset.scope = parse_scope(fields, nodeset.name);
  Fields gpu = fields.nested(fields.get("gpu"), "gpu");
  gpu.read("count", nodeset.gpu_count);
  gpu.read("type", nodeset.gpu_type);
  if (fields.get("tpu")) nodeset.tpu = parse_tpu(fields);
  parse_creation(fields, nodeset, may_create);
  return nodeset;
}

}  // namespace slurmboot
