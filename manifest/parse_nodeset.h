#pragma once

#include "manifest/cluster.h"
#include "manifest/fields.h"

namespace slurmboot {

/// `may_create` is false where nothing of ours could create VMs: a cluster with no controller, or
/// with a ResumeProgram of its own.
Nodeset parse_nodeset(Fields& fields, bool may_create);

}  // namespace slurmboot
