#include "agent/slurm/gate.h"

#include "agent/paths.h"
#include "agent/reboot.h"
#include "agent/systemd.h"

namespace slurmboot {
namespace {

fs::path gate_marker() { return fs::path(kRunRoot) / "slurm-ready"; }

constexpr const char* kGate =
#include "systemd/slurm-gate.conf.inc"
    ;

constexpr std::array kGatedDaemons{"slurmd", "slurmctld", "slurmdbd", "slurmrestd", "sackd"};

}  // namespace

void stop_ungated_slurmd(StepLog& log) {
  if (is_gate_open() || unit_state("slurmd") == "inactive") return;
  if (jobs_are_running()) {
    throw Error("slurmd was started by something else and is running jobs; drain the node first");
  }
  log.say("stopping slurmd, which started before this node was set up");
  systemctl({"stop", "slurmd"});
}

bool is_gate_open() { return fs::exists(gate_marker()); }

Step gate_step() {
  return {"slurm:gate", [] { return is_gate_open() ? "" : "Slurm's daemons may start now"; },
          [](StepLog& /*log*/) {
            replace_file(gate_marker(), "", {0644}, Durability::kUnsynced);
            return Effect::kChanged;
          }};
}

SystemFiles gate_files() {
  SystemFiles files;
  for (const char* daemon : kGatedDaemons)
    files.push_back({drop_in(daemon, "slurmboot-gate.conf"), kGate});
  return files;
}

}  // namespace slurmboot
