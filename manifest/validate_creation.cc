#include <fmt/core.h>

#include <algorithm>

#include "manifest/validate.h"

namespace slurmboot {
namespace {

void validate_tpu(const Nodeset& nodeset, Diagnostics& diagnostics) {
  const Tpu& tpu = *nodeset.tpu;
  const Origin origin = nodeset.origin.at("tpu");
  if (tpu.preserve_tpu &&
      (tpu.hosts_per_slice() > 1 || tpu.preemptible || nodeset.enable_spot_vm)) {
    diagnostics.error(origin, "only a TPU with one host that is not preemptible can be stopped",
                      "remove preserve_tpu");
  }
  for (const auto& [key, is_set] : {std::pair{"zones", !nodeset.zones.empty()},
                                    {"reservation_name", !nodeset.reservation_name.empty()},
                                    {"enable_placement", nodeset.enable_placement},
                                    {"instance_properties", nodeset.instance_properties != "{}"}}) {
    if (is_set)
      diagnostics.error(nodeset.origin.at(key), fmt::format("{} is not for TPUs", key),
                        "remove it");
  }
  if (tpu.service_account.empty()) {
    diagnostics.warn(
        origin,
        "these TPUs get the project's default service account, whose token every job can use",
        "set tpu.service_account");
  }
}

}  // namespace

void validate_creation(const Cluster& cluster, const Nodeset& nodeset, Diagnostics& diagnostics) {
  const auto refuse = [&](const char* key, const std::string& message, const std::string& remedy) {
    diagnostics.error(nodeset.origin.at(key), message, remedy);
  };
  if (!nodeset.elastic) {
    if (nodeset.enable_spot_vm || nodeset.enable_placement || !nodeset.reservation_name.empty() ||
        !nodeset.zones.empty() || nodeset.instance_properties != "{}") {
      diagnostics.warn(nodeset.origin,
                       "slurmboot creates no VMs for nodeset " + nodeset.name +
                           ", so its settings for that do nothing",
                       "give it an instance_template, or remove them");
    }
    return;
  }
  if (!cluster.may_create_vms() || !nodeset.feature.empty() ||
      (!nodeset.tpu && nodeset.instance_template.empty())) {
    return refuse("elastic",
                  "to create VMs takes an instance_template or a tpu, no feature, and a controller "
                  "without a ResumeProgram",
                  "add what is missing, or remove elastic");
  }
  if (!cluster.name.empty() && std::isalpha(static_cast<unsigned char>(cluster.name[0])) == 0) {
    diagnostics.error(cluster.origin.at("name"), "the name of a VM must start with a letter",
                      "rename the cluster");
  }
  const std::string first = nodeset.all_zones("").front();
  const std::string region = first.substr(0, first.rfind('-') + 1);
  for (const std::string& zone : nodeset.zones) {
    if (is_word(zone, "-") && zone.substr(0, zone.rfind('-') + 1) == region) continue;
    refuse("zones", "a nodeset's zones must lie in one region",
           "write them like [us-central1-a, us-central1-b]");
  }
  const Strings shapes{"ANY_SINGLE_ZONE", "ANY", "BALANCED"};
  if (!std::ranges::contains(shapes, nodeset.zone_target_shape)) {
    refuse("zone_target_shape", "unknown zone_target_shape", "use one of " + join(shapes, ", "));
  } else if (nodeset.enable_placement && nodeset.zone_target_shape != shapes[0]) {
    refuse("zone_target_shape", "VMs with compact placement share a zone", "remove one of the two");
  }
  if (const std::string& name = nodeset.reservation_name; !name.empty()) {
    if (!matches(name,
                 "(projects/[a-z0-9.:-]+/reservations/)?[a-z0-9-]+(/reservation[A-Za-z]+/"
                 "[a-z0-9-]+)*")) {
      refuse("reservation_name", "this is not the name of a reservation",
             "write NAME or projects/P/reservations/NAME");
    }
    if (nodeset.enable_spot_vm ||
        std::ranges::any_of(nodeset.zones, [&](const auto& zone) { return zone != first; })) {
      refuse("reservation_name", "a reservation is in one zone, and not for spot VMs",
             "remove zones and enable_spot_vm");
    }
  }
  if (nodeset.tpu) validate_tpu(nodeset, diagnostics);
}

}  // namespace slurmboot
