#pragma once

#include "agent/fleet/inventory.h"

/// Counting failed boots, so that a bad bundle does not create and delete VMs for ever.
namespace slurmboot {

/// For nodes that are being suspended: counts those whose boot failed or timed out, and chooses the
/// VM to keep for inspection.
void note_failed_boots(Fleet& fleet, const Strings& names, const SlurmNodes& nodes,
                       const Inventory& inventory);

/// Ends each streak at the last boot of its nodeset that succeeded.
void note_good_boots(Fleet& fleet, const SlurmNodes& nodes);

bool is_kept(const Fleet& fleet, const OwnVm& vm);

}  // namespace slurmboot
