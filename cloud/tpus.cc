#include "cloud/tpus.h"

#include "base/json.h"
#include "cloud/compute.h"

namespace slurmboot {
namespace {

constexpr const char* kRole =
    "roles/tpu.admin, and roles/iam.serviceAccountUser on the TPUs' account";

/// google.rpc.Code, in the order of its numbers.
constexpr std::array kCodes{
    "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
    "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
    "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
    "DATA_LOSS", "UNAUTHENTICATED"};

Vm slice_from(const Json& node, const std::string& zone) {
  const std::string state = node.value("state", "");
  const Json scheduling = node.value("schedulingConfig", Json::object());
  return {.name = last_part(node.at("name")),
          .id = node.value("id", ""),
          .zone = zone,
          .state = matches(state, "STOPPED|PREEMPTED|TERMINATED") ? Vm::State::kStopped
                   : matches(state, "STOPPING|DELETING")          ? Vm::State::kGoing
                                                                  : Vm::State::kUp,
          .labels = node.value("labels", Labels()),
          .is_tpu = true,
          // Neither of these two can be started again.
          .is_spot = matches(state, "PREEMPTED|TERMINATED") ||
                     scheduling.value("preemptible", false) || scheduling.value("spot", false)};
}

}  // namespace

ApiCall Tpus::call_on(const std::string& zone, const std::string& path, const char* method) const {
  return {"tpu",
          fmt::format("/v2/projects/{}/locations/{}/{}", project_, zone, path),
          kRole,
          method,
          std::string_view(method) == "POST" ? "{}" : "",
          Seconds(120)};
}

int Tpus::hosts_of(const std::string& zone, const std::string& type) {
  const Json config = api_.call(call_on(zone, "acceleratorTypes/" + percent_encode(type)))
                          .value(Json::json_pointer("/acceleratorConfigs/0"), Json::object());
  const Strings sides = split(config.value("topology", ""), "x");
  int chips = sides.empty() ? 0 : 1;
  for (const std::string& side : sides) chips *= parse_number<uint8_t>(side).value_or(0);
  if (chips == 0) throw Error("Cloud TPU does not tell the topology of {}; set tpu.hosts", type);
  // A host has four chips. Only these generations also come with eight on one.
  return matches(config.value("type", ""), "V5LITE_POD|V6E") && chips <= 8 ? 1
                                                                           : std::max(1, chips / 4);
}

VmList Tpus::list(const std::string& zone) {
  VmList found;
  api_.list(call_on(zone, "nodes?pageSize=500"), [&](const Json& page) {
    if (!page.value("unreachable", Json::array()).empty()) found.is_complete = false;
    for (const Json& node : page.value("nodes", Json::array()))
      found.vms.push_back(slice_from(node, zone));
  });
  return found;
}

bool Tpus::exists(const std::string& zone, const std::string& name) {
  return !api_.call_unless(404, call_on(zone, "nodes/" + name)).is_null();
}

Json Tpus::await(Json operation) {
  const ApiCall poll{"tpu", "/v2/" + operation.value("name", ""), kRole};
  retry({Clock::now() + Seconds(3600), Seconds(10), say_nothing}, [&] {
    if (!operation.value("done", false)) operation = api_.call(poll);
    if (!operation.value("done", false)) throw TransientError("{} has not ended", poll.path);
  });
  if (!operation.contains("error")) return operation.value("response", Json::object());
  const size_t number = operation["error"].value("code", 2U);
  const std::string code = number < kCodes.size() ? kCodes[number] : "UNKNOWN";
  throw ApiError(0, code, code + ": " + operation["error"].value("message", ""));
}

int Tpus::create(const std::string& zone, const std::string& name, const Json& node) {
  ApiCall call = call_on(zone, "nodes?nodeId=" + name, "POST");
  call.body = node.dump();
  const Json operation = api_.call_unless(409, call);
  if (operation.is_null()) return 0;
  return static_cast<int>(await(operation).value("networkEndpoints", Json::array()).size());
}

void Tpus::start(const Vm& slice) {
  await(api_.call(call_on(slice.zone, "nodes/" + slice.name + ":start", "POST")));
}

void Tpus::stop(const Vm& slice) {
  api_.call_unless(404, call_on(slice.zone, "nodes/" + slice.name + ":stop", "POST"));
}

void Tpus::remove(const Vm& slice) {
  api_.call_unless(404, call_on(slice.zone, "nodes/" + slice.name, "DELETE"));
}

}  // namespace slurmboot
