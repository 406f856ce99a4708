#pragma once

#include "manifest/cluster.h"
#include "manifest/fields.h"

namespace slurmboot {

/// `may_create` is the cluster's `may_create_vms`.
Nodeset parse_nodeset(Fields& fields, bool may_create);

}  // namespace slurmboot
