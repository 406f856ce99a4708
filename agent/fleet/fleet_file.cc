#include "agent/fleet/fleet_file.h"

#include "base/json.h"

namespace slurmboot {

void to_json(Json& out, const Manifest& manifest) { out = manifest.text; }
void from_json(const Json& in, Manifest& manifest) { manifest = Manifest::parse(in); }
void to_json(Json& out, const Machines& machines) { out = machines.text(); }
void from_json(const Json& in, Machines& machines) {
  machines = Machines::parse(in.get<std::string>());
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FleetFile, cluster_name, host, instance,
                                                instance_id, project, zone, service_account,
                                                address, source, startup_script, environment,
                                                manifest, machines)

FleetFile FleetFile::read() {
  const auto text = read_file_if_present(kFleetFile);
  if (!text) {
    throw InputError(
        "there is no {}; run this on the controller of a cluster with elastic nodesets",
        kFleetFile);
  }
  return from_stored<FleetFile>(*text, kFleetFile, "run `agent` to write it again");
}

std::string FleetFile::text() const { return to_stored(*this); }

}  // namespace slurmboot
