#pragma once

#include "agent/step.h"
#include "agent/step_log.h"
#include "agent/system_files.h"

namespace slurmboot {

/// The marker without which systemd starts no Slurm daemon. A reboot removes it.
bool is_gate_open();
Step gate_step();

/// The drop-ins that make each daemon ask for the marker.
SystemFiles gate_files();

/// An image may have slurmd enabled, and on the first boot there was no gate to hold it.
void stop_ungated_slurmd(StepLog& log);

}  // namespace slurmboot
