#include "agent/fleet/memory.h"

#include "base/bytes.h"
#include "base/file_lock.h"
#include "base/json.h"
#include "manifest/cluster.h"

namespace slurmboot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Streak, step, bundle, failures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FleetMemory, owner, has_instances, tpu_zones, streaks, kept,
                                   suspects)

fs::path fleet_directory() { return fs::path(kSlurmStateDirectory) / "slurmboot-fleet"; }

FleetMemory FleetMemory::update(const std::function<void(FleetMemory&)>& change) {
  const fs::path path = fleet_directory() / "memory.json";
  ensure_directory(fleet_directory(), {0700});
  const FileLock lock(fleet_directory() / "memory.lock");
  const auto before = read_file_if_present(path);
  const char* remedy = "restore it, or remove it and delete the cluster's VMs by hand";
  FleetMemory memory = before ? from_stored<FleetMemory>(*before, path.string(), remedy)
                              : FleetMemory{.owner = to_hex(random_bytes(6))};
  change(memory);
  if (const std::string text = to_stored(memory); text != before) replace_file(path, text, {0600});
  return memory;
}

}  // namespace slurmboot
