#pragma once

#include "cloud/google_api.h"

namespace slurmboot {

/// What Compute Engine says of a kind of VM.
struct Machine {
  std::string type;
  int vcpus = 0;
  int memory_mb = 0;
  int gpus = 0;
  /// From the template; zero where it does not say.
  int threads_per_core = 0;
  int visible_cores = 0;
};

struct MachineQuery {
  std::string project;
  std::string zone;
  /// Either may be empty. A machine type wins over the template's.
  std::string instance_template;
  std::string machine_type;
};

Machine read_machine(GoogleApi& api, const MachineQuery& query);

}  // namespace slurmboot
