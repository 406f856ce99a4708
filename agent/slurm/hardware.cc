#include "agent/slurm/hardware.h"

#include "agent/slurm/auth.h"
#include "agent/step_log.h"
#include "agent/systemd.h"

namespace slurmboot {
namespace {

/// NAME=VALUE words, as slurmd prints them.
Shape parse_assignments(const std::string& text) {
  Shape shape;
  for (const std::string& word : split(text, " \n")) {
    const size_t equals = word.find('=');
    if (equals != std::string::npos)
      shape.settings.emplace(word.substr(0, equals), word.substr(equals + 1));
  }
  return shape;
}

int count_gpus() {
  int count = 0;
  while (fs::exists(fmt::format("/dev/nvidia{}", count))) ++count;
  return count;
}

}  // namespace

Strings hardware_faults(const Shape& shape, const std::string& detected, int gpus) {
  Strings faults;
  if (gpus < shape.gpus) {
    faults.push_back(
        fmt::format("gpu.count is {}, but {} found as /dev/nvidia*", shape.gpus, gpus));
  }
  if (detected.empty()) return faults;
  Shape real = parse_assignments(detected);
  real.settings["Sockets"] = std::to_string(real.number("Boards") * real.number("SocketsPerBoard"));
  const auto compare = [&](const char* name, bool is_fault) {
    if (!is_fault) return;
    faults.push_back(fmt::format("node_conf {} is {}, but {} detected", name, shape.number(name),
                                 real.number(name)));
  };
  for (const char* amount : {"RealMemory", "CPUs"})
    compare(amount, real.number(amount) < shape.number(amount));
  for (const char* part : {"Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore"}) {
    compare(part, shape.number(part) > 0 && real.number(part) != shape.number(part));
  }
  return faults;
}

Step hardware_step(Slurm& slurm) {
  const auto action = [&slurm](StepLog& log) {
    const Context& context = slurm.context();
    const Nodeset& nodeset = *context.cluster().find_nodeset(context.node.audience.group);
    const Shape shape = shape_of(nodeset, handed_machines(context).find(nodeset));
    const bool is_trusted =
        lower_case(find_setting(slurm.controller().slurm_conf, "SlurmdParameters").value_or(""))
            .contains("config_overrides");
    // The driver makes its device files only when something first uses it.
    if (count_gpus() < shape.gpus && find_program("nvidia-smi"))
      log.output(run({.argv = {"nvidia-smi", "-L"}}).output);
    const Strings faults = hardware_faults(
        shape, is_trusted ? "" : run_checked({.argv = {"slurmd", "-C"}}), count_gpus());
    if (faults.empty()) return Effect::kUnchanged;
    throw Error(
        "this machine is not as nodeset {} says: {}; correct those settings, or the machine",
        nodeset.name, join(faults, "; "));
  };
  return {"slurm:hardware",
          [] { return unit_is_active("slurmd") ? "" : "slurmd is about to start"; }, action};
}

}  // namespace slurmboot
