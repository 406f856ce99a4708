#include "agent/fleet/requests.h"

#include "agent/slurm/hosts.h"
#include "agent/slurm/shape.h"
#include "base/json.h"
#include "base/log.h"
#include "cloud/bundle_source.h"

namespace slurmboot {
namespace {

Labels our_labels(const Fleet& fleet, const Nodeset& nodeset) {
  return {{kOwnerLabel, fleet.memory.owner},
          {"slurm_cluster_name", fleet.file.cluster_name},
          {"slurm_instance_role", "compute"},
          {"slurm_nodeset", nodeset.name}};
}

Labels our_metadata(const Fleet& fleet) {
  Labels metadata{{"slurm_cluster_name", fleet.file.cluster_name},
                  {"slurm_instance_role", "compute"}};
  if (!fleet.file.startup_script.empty()) metadata["startup-script"] = fleet.file.startup_script;
  if (!BundleSource(fleet.file.source).is_file()) metadata["slurmboot-bundle"] = fleet.file.source;
  if (!fleet.file.address.empty()) metadata[kControllerAttribute] = fleet.file.address;
  return metadata;
}

/// The service replaces a list whole, so the items are merged here, by key. Later ones win.
Json merged_metadata(const Json& from_template, const Json& extra, const Labels& ours) {
  Labels all;
  for (const Json* properties : {&from_template, &extra}) {
    for (const Json& item :
         properties->value(Json::json_pointer("/metadata/items"), Json::array())) {
      all[item.value("key", "")] = item.value("value", "");
    }
  }
  for (const auto& [key, value] : ours) all[key] = value;
  Json items = Json::array();
  for (const auto& [key, value] : all) items.push_back({{"key", key}, {"value", value}});
  return {{"items", items}};
}

void use_reservation(Fleet& fleet, const Nodeset& nodeset, Json& properties) {
  const std::string& name = nodeset.reservation_name;
  properties["reservationAffinity"] = {{"consumeReservationType", "SPECIFIC_RESERVATION"},
                                       {"key", "compute.googleapis.com/reservation-name"},
                                       {"values", {name}}};
  // NAME, or projects/P/reservations/NAME; either may go on to name a block.
  const Strings parts = split(name, "/");
  const bool is_shared = name.starts_with("projects/");
  // The project that shares a reservation need not let us read it.
  const Json reservation = fleet.api.call_unless(
      403, compute_read(fmt::format("projects/{}/zones/{}/reservations/{}",
                                    is_shared ? parts.at(1) : fleet.file.project,
                                    fleet.zones_of(nodeset).front(), parts.at(is_shared ? 3 : 0))));
  if (reservation.is_null()) return;
  if (reservation.value("deploymentType", "") == "DENSE") {
    properties["scheduling"].update(
        {{"provisioningModel", "RESERVATION_BOUND"}, {"instanceTerminationAction", "DELETE"}});
  }
  // Its VMs must have its placement policy, and no other.
  for (const Json& policy : reservation.value("resourcePolicies", Json::object())) {
    properties["resourcePolicies"].push_back(last_part(policy));
  }
}

void use_placement(Fleet& fleet, const Nodeset& nodeset, const std::string& node,
                   Json& properties) {
  const std::string name = fmt::format("{}-{}-{}", fleet.file.cluster_name, nodeset.name,
                                       fleet.find(node)->index / kMostPerPlacement);
  fleet.instances.ensure_placement(fleet.zones_of(nodeset).front(), name);
  properties["resourcePolicies"] = {name};
}

}  // namespace

Json instances_request(Fleet& fleet, const Nodeset& nodeset, const Strings& nodes) {
  const Json source = read_template(fleet.api, fleet.file.project, nodeset.instance_template);
  const Json given = source.value("properties", Json::object());
  const Json extra = Json::parse(nodeset.instance_properties);
  Json properties{{"labels", given.value("labels", Json::object())},
                  {"scheduling", given.value("scheduling", Json::object())}};
  // The node's shape follows these two, so its VM must.
  if (!nodeset.machine_type.empty()) properties["machineType"] = nodeset.machine_type;
  if (nodeset.threads_per_core > 0 &&
      has_smt(properties.value("machineType", given.value("machineType", "")))) {
    properties["advancedMachineFeatures"] = given.value("advancedMachineFeatures", Json::object());
    properties["advancedMachineFeatures"]["threadsPerCore"] = nodeset.threads_per_core;
  }
  if (nodeset.enable_spot_vm) {
    properties["scheduling"].update({{"provisioningModel", "SPOT"},
                                     {"preemptible", true},
                                     {"automaticRestart", false},
                                     {"onHostMaintenance", "TERMINATE"}});
  }
  if (!nodeset.reservation_name.empty()) {
    use_reservation(fleet, nodeset, properties);
  } else if (nodeset.enable_placement) {
    use_placement(fleet, nodeset, nodes.front(), properties);
  }
  if (properties.contains("resourcePolicies"))
    properties["scheduling"]["onHostMaintenance"] = "TERMINATE";
  properties.update(extra, true);
  properties["labels"].update(Json(our_labels(fleet, nodeset)));
  properties["metadata"] = merged_metadata(given, extra, our_metadata(fleet));

  Json request{{"count", std::to_string(nodes.size())},
               {"minCount", "1"},
               {"sourceInstanceTemplate", source.at("selfLink")},
               {"instanceProperties", properties}};
  for (const std::string& node : nodes) request["perInstanceProperties"][node] = Json::object();
  if (const Strings zones = fleet.zones_of(nodeset); zones.size() > 1) {
    request["locationPolicy"]["targetShape"] = nodeset.zone_target_shape;
    for (const std::string& zone : zones)
      request["locationPolicy"]["zones"].push_back({{"zone", "zones/" + zone}});
  }
  return request;
}

Json tpu_request(Fleet& fleet, const Nodeset& nodeset, const Strings& nodes) {
  const Tpu& tpu = *nodeset.tpu;
  Labels labels = our_labels(fleet, nodeset);
  labels[kHostsLabel] = std::to_string(nodes.size());
  Labels metadata = our_metadata(fleet);
  for (size_t worker = 0; worker < nodes.size(); ++worker) {
    metadata["slurm_names"] +=
        fmt::format("{}WORKER_{}:{}", worker == 0 ? "" : ";", worker, nodes[worker]);
  }
  Json network{{"enableExternalIps", tpu.enable_public_ip}};
  if (!tpu.subnetwork.empty()) {
    network["subnetwork"] = tpu.subnetwork;
  } else {
    // The service's own default is the network named default, where the controller may not be.
    const Json controller = fleet.instances.find(fleet.file.zone, fleet.file.instance);
    if (controller.is_null())
      throw Error("cannot find this controller's VM to learn its subnetwork; set tpu.subnetwork");
    for (const char* key : {"network", "subnetwork"})
      network[key] = controller.at("networkInterfaces").at(0).at(key);
  }
  Json node{{"acceleratorType", tpu.node_type},
            {"runtimeVersion",
             tpu.runtime_version.empty() ? "tpu-vm-tf-" + tpu.tf_version : tpu.runtime_version},
            {"networkConfig", network},
            {"schedulingConfig",
             {{"preemptible", tpu.preemptible},
              {"spot", nodeset.enable_spot_vm},
              {"reserved", tpu.reserved}}},
            {"labels", labels},
            {"metadata", metadata}};
  if (!tpu.service_account.empty()) node["serviceAccount"]["email"] = tpu.service_account;
  for (const std::string& disk : tpu.data_disks) {
    node["dataDisks"].push_back(
        {{"sourceDisk", disk}, {"mode", nodes.size() > 1 ? "READ_ONLY" : "READ_WRITE"}});
  }
  return node;
}

}  // namespace slurmboot
