#include "agent/fleet/memory.h"

#include "base/error.h"
#include "base/file_lock.h"
#include "base/json.h"
#include "base/sha256.h"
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
  FleetMemory memory{.owner = to_hex(random_bytes(6))};
  try {
    const Json stored = before ? Json::parse(*before) : Json();
    if (before && stored.at("format") > kFormat)
      throw Error("{} was written by a newer agent; use that one", path.string());
    if (before) stored.get_to(memory);
  } catch (const Json::exception& error) {
    throw Error("{} is damaged: {}; restore it, or remove it and delete the cluster's VMs by hand",
                path.string(), error.what());
  }
  change(memory);
  Json document = memory;
  document["format"] = kFormat;
  if (const std::string text = to_text(document, 2) + "\n"; text != before)
    replace_file(path, text, {0600});
  return memory;
}

}  // namespace slurmboot
