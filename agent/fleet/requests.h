#pragma once

#include "agent/fleet/fleet.h"

/// What Google is asked for when a nodeset needs VMs.
namespace slurmboot {

/// The most VMs that one bulkInsert takes, and that one placement policy holds.
inline constexpr int kMostPerInsert = 5000;
inline constexpr int kMostPerPlacement = 1500;

/// The BulkInsertInstanceResource for `nodes`. With placement, they must all lie within one
/// kMostPerPlacement of the nodeset; their policy is created if need be.
nlohmann::json instances_request(Fleet& fleet, const Nodeset& nodeset, const Strings& nodes);

/// The Node resource of the TPU slice whose VMs are `nodes`.
nlohmann::json tpu_request(Fleet& fleet, const Nodeset& nodeset, const Strings& nodes);

}  // namespace slurmboot
