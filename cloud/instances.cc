#include "cloud/instances.h"

#include <set>

#include "base/bytes.h"
#include "base/json.h"
#include "base/log.h"

namespace slurmboot {
namespace {

constexpr const char* kAlreadyExists = "RESOURCE_ALREADY_EXISTS";

std::string region_of(const std::string& zone) {
  return "regions/" + zone.substr(0, zone.rfind('-'));
}

/// The service does a request with the same id only once, so one whose reply was lost may be
/// repeated.
ApiCall change(const char* method, const std::string& path, std::string body = "") {
  const std::string hex = to_hex(random_bytes(16));
  return {"compute",
          fmt::format("/compute/v1/{}?requestId={}-{}-4{}-8{}-{}", path, hex.substr(0, 8),
                      hex.substr(8, 4), hex.substr(13, 3), hex.substr(17, 3), hex.substr(20)),
          "roles/compute.instanceAdmin.v1, and roles/iam.serviceAccountUser on the nodes' account",
          method,
          std::move(body),
          Seconds(120)};
}

/// The error that tells most: a stock-out comes paired with VM_MIN_COUNT_NOT_REACHED.
std::optional<ApiError> error_in(const Json& operation) {
  std::optional<ApiError> found;
  for (const Json& error : operation.value(Json::json_pointer("/error/errors"), Json::array())) {
    if (found && found->code != "VM_MIN_COUNT_NOT_REACHED") break;
    const std::string code = error.value("code", "UNKNOWN");
    found.emplace(0, code, code + ": " + error.value("message", ""));
  }
  return found;
}

Vm vm_from(const Json& instance) {
  const std::string status = instance.value("status", "");
  const Json scheduling = instance.value("scheduling", Json::object());
  return {.name = instance.at("name"),
          .id = instance.at("id"),
          .zone = last_part(instance.at("zone")),
          .state = matches(status, "STOPPED|SUSPENDED|TERMINATED")         ? Vm::State::kStopped
                   : matches(status, "STOPPING|SUSPENDING|DEPROVISIONING") ? Vm::State::kGoing
                                                                           : Vm::State::kUp,
          .labels = instance.value("labels", Labels()),
          .is_spot = scheduling.value("preemptible", false) ||
                     scheduling.value("provisioningModel", "") == "SPOT",
          .is_protected = instance.value("deletionProtection", false)};
}

}  // namespace

VmList Instances::list(const std::string& pattern) {
  // Without this, each instance would bring its whole startup script along.
  constexpr const char* kFields =
      "nextPageToken,unreachables,items/*/warning/code,"
      "items/*/instances(name,id,zone,status,labels,scheduling,deletionProtection)";
  VmList found;
  api_.list(compute_read(fmt::format(
                "{}/aggregated/instances?returnPartialSuccess=true&fields={}&filter={}", root_,
                percent_encode(kFields), percent_encode("name eq '" + pattern + "'"))),
            [&](const Json& page) {
              if (!page.value("unreachables", Json::array()).empty()) found.is_complete = false;
              if (!page.contains("items")) return;
              for (const Json& zone : page["items"]) {
                if (zone.value(Json::json_pointer("/warning/code"), "") == "UNREACHABLE")
                  found.is_complete = false;
                if (!zone.contains("instances")) continue;
                for (const Json& instance : zone["instances"])
                  found.vms.push_back(vm_from(instance));
              }
            });
  return found;
}

Json Instances::find(const std::string& zone, const std::string& name) {
  return api_.call_unless(404,
                          compute_read(fmt::format("{}/zones/{}/instances/{}", root_, zone, name)));
}

Json Instances::await(const std::string& place, Json operation) {
  ApiCall wait = compute_read(
      fmt::format("{}/{}/operations/{}/wait", root_, place, operation.value("name", "")));
  wait.method = "POST";
  // The service answers after two minutes at most, but under load it may do so at once.
  wait.stall_limit = Seconds(150);
  retry({Clock::now() + Seconds(3600), Seconds(5), say_nothing}, [&] {
    if (operation.value("status", "") != "DONE") operation = api_.call(wait);
    if (operation.value("status", "") != "DONE")
      throw TransientError("{} has not ended", operation.value("name", ""));
  });
  return operation;
}

std::map<std::string, std::string> Instances::create(const Strings& zones, const Json& request) {
  const std::string place = zones.size() == 1 ? "zones/" + zones[0] : region_of(zones[0]);
  const Json operation =
      await(place, api_.call(change("POST", fmt::format("{}/{}/instances/bulkInsert", root_, place),
                                    request.dump())));
  size_t created = 0;
  for (const Json& zone : operation.value(
           Json::json_pointer("/instancesBulkInsertOperationMetadata/perLocationStatus"),
           Json::object())) {
    created += zone.value("createdVmCount", 0U);
  }
  if (created == request.at("perInstanceProperties").size()) return {};
  if (const auto error = error_in(operation);
      error && created == 0 && error->code != kAlreadyExists) {
    throw ApiError(*error);
  }
  return failures_in(zones, request, operation);
}

/// Each instance that was begun has an operation of its own in the group. Of the rest, only a list
/// can tell.
std::map<std::string, std::string> Instances::failures_in(const Strings& zones, const Json& request,
                                                          const Json& operation) {
  std::map<std::string, std::string> codes;
  auto last_error = error_in(operation);
  const std::string filter =
      fmt::format("operationGroupId=\"{}\"", operation.value("operationGroupId", ""));
  for (const std::string& zone : zones) {
    api_.list(compute_read(fmt::format("{}/zones/{}/operations?filter={}", root_, zone,
                                       percent_encode(filter))),
              [&](const Json& page) {
                for (const Json& insert : page.value("items", Json::array())) {
                  const auto error = error_in(insert);
                  const bool failed = error && error->code != kAlreadyExists;
                  if (failed) last_error = error;
                  codes[last_part(insert.value("targetLink", ""))] = failed ? error->code : "";
                }
              });
  }
  if (last_error) log::warn("{}", last_error->what());

  std::map<std::string, std::string> failures;
  std::optional<std::set<std::string>> existing;
  for (const auto& [name, properties] : request.at("perInstanceProperties").items()) {
    if (const auto known = codes.find(name); known != codes.end()) {
      if (!known->second.empty()) failures[name] = known->second;
      continue;
    }
    if (!existing) {
      existing.emplace();
      for (const Vm& vm : list(name.substr(0, name.rfind('-')) + "-[0-9]+").vms)
        existing->insert(vm.name);
    }
    if (!existing->contains(name))
      failures[name] = last_error ? last_error->code : "VM_NOT_CREATED";
  }
  return failures;
}

void Instances::remove(const Vm& vm) {
  api_.call_unless(
      404, change("DELETE", fmt::format("{}/zones/{}/instances/{}", root_, vm.zone, vm.name)));
}

void Instances::ensure_placement(const std::string& zone, const std::string& name) {
  const std::string policies = fmt::format("{}/{}/resourcePolicies", root_, region_of(zone));
  if (!api_.call_unless(404, compute_read(policies + "/" + name)).is_null()) return;
  const Json policy{{"name", name}, {"groupPlacementPolicy", {{"collocation", "COLLOCATED"}}}};
  const Json operation = api_.call_unless(409, change("POST", policies, policy.dump()));
  if (operation.is_null()) return;
  if (const auto error = error_in(await(region_of(zone), operation));
      error && error->code != kAlreadyExists) {
    throw ApiError(*error);
  }
}

}  // namespace slurmboot
