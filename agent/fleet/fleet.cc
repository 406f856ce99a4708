#include "agent/fleet/fleet.h"

#include "base/host_list.h"
#include "base/log.h"
#include "base/sha256.h"
#include "cloud/bundle_source.h"

namespace slurmboot {

Fleet::Fleet(FleetFile read, Credentials& signed_in)
    : file(std::move(read)),
      memory(FleetMemory::update([](FleetMemory&) {})),
      credentials(signed_in),
      api(credentials, Seconds(60), {}),
      instances(api, file.project),
      tpus(api, file.project),
      events_(credentials, file.project, file.zone, file.instance_id) {}

std::optional<Cluster::Member> Fleet::find(const std::string& node) const {
  const auto member = cluster().find_node(file.cluster_name, node);
  return member && member->nodeset->elastic ? member : std::nullopt;
}

Strings Fleet::slice_of(const Cluster::Member& member) const {
  const int hosts = slice_hosts(*member.nodeset, file.machines.find(*member.nodeset));
  Strings nodes;
  for (int host = 0; host < hosts; ++host) {
    nodes.push_back(fmt::format("{}-{}-{}", file.cluster_name, member.nodeset->name,
                                member.index / hosts * hosts + host));
  }
  return nodes;
}

const std::string& Fleet::current_bundle() {
  if (current_bundle_) return *current_bundle_;
  try {
    ObjectStore store(credentials,
                      {.patience = Seconds(5), .role = kStorageViewer, .waits_for_objects = false});
    const BundleSource source(file.source);
    return current_bundle_.emplace(short_digest(
        source.is_channel() ? source.read_channel(store).current.bundle : file.manifest.digest));
  } catch (const Error& error) {
    log::warn("{}; taking the bundle to be unchanged", error.what());
    return current_bundle_.emplace();
  }
}

const Streak* Fleet::obstacle_to(const Nodeset& nodeset) {
  const auto found = memory.streaks.find(nodeset.name);
  if (found == memory.streaks.end() || !found->second.stops_creation()) return nullptr;
  return current_bundle().empty() || current_bundle() == found->second.bundle ? &found->second
                                                                              : nullptr;
}

void Fleet::record(FleetAction action) {
  if (action.nodes.empty()) return;
  log::write(action.is_failure ? log::Level::kError : log::Level::kInfo,
             fmt::format("{}: {}{}{}", action.what, compress_hosts(action.nodes),
                         action.detail.empty() ? "" : ": ", action.detail));
  // A VM may boot before its operation ends, and its own events must come after this one.
  const bool is_birth = action.what == "created" || action.what == "started";
  for (Strings& part : in_parts(action.nodes)) {
    events_.write({.kind = "fleet",
                   .node = std::move(part),
                   .channel = BundleSource(file.source).lineage(),
                   .time = is_birth ? started_ : 0,
                   .state = action.what,
                   .error = action.detail,
                   .is_failure = action.is_failure});
  }
  const std::scoped_lock lock(mutex_);
  actions_.push_back(std::move(action));
}

}  // namespace slurmboot
