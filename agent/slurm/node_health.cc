#include "agent/slurm/node_health.h"

#include "agent/slurm/auth.h"
#include "agent/slurm/daemon.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/log.h"

namespace slurmboot {
namespace {

constexpr std::string_view kOurReason = "slurmboot: ";
constexpr std::string_view kAbsentReason = "no VM has registered";

/// NAME=VALUE words, as slurmd and scontrol print them.
Shape parse_assignments(const std::string& text) {
  Shape shape;
  for (const std::string& word : split(text, " \n")) {
    const size_t equals = word.find('=');
    if (equals != std::string::npos)
      shape.settings.emplace(word.substr(0, equals), word.substr(equals + 1));
  }
  return shape;
}

/// The controller's view of this node.
struct NodeView {
  std::string state;
  std::string reason;
  /// Zero if none has registered.
  std::time_t slurmd_start;

  bool is(const char* flag) const { return state.find(flag) != std::string::npos; }
};

NodeView view_node(const Slurm& slurm) {
  const ExitStatus status = slurm.client({"scontrol", "show", "node", slurm.context().node.name});
  if (!status.ok())
    throw TransientError("the controller does not know this node: scontrol {}", status.describe());
  const Settings fields = parse_assignments(status.output).settings;
  const size_t at = status.output.find("Reason=");
  return {
      find_setting(fields, "State").value_or(""),
      at == std::string::npos ? ""
                              : status.output.substr(at + 7, status.output.find('\n', at) - at - 7),
      parse_number<std::time_t>(find_setting(fields, "SlurmdStartTime").value_or("")).value_or(0)};
}

void update_node(const Slurm& slurm, const std::string& nodes, const Strings& changes) {
  Strings argv{"scontrol", "update", "NodeName=" + nodes};
  argv.insert(argv.end(), changes.begin(), changes.end());
  if (const ExitStatus status = slurm.client(argv); !status.ok())
    throw Error("scontrol update {}", status.describe());
}

/// It fails for a node that is back already, and node and controller may both try.
void resume_nodes(const Slurm& slurm, const std::string& nodes) {
  slurm.client({"scontrol", "update", "NodeName=" + nodes, "State=RESUME"});
}

/// Host lists of the nodes that sinfo shows with this "STATE REASON".
Strings list_nodes(const Slurm& slurm, const std::string& condition) {
  const ExitStatus status = slurm.client({"sinfo", "--all", "--noheader", "--format=%T %E|%N"});
  if (!status.ok()) throw Error("sinfo {}", status.describe());
  Strings nodes;
  for (const std::string& line : split(status.output, "\n")) {
    if (line.starts_with(condition + "|")) nodes.push_back(line.substr(condition.size() + 1));
  }
  return nodes;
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
            .find("config_overrides") != std::string::npos;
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

void require_registered(const Slurm& slurm, std::time_t since) {
  const NodeView node = view_node(slurm);
  if (node.is("INVALID")) throw Error("the controller rejects this node: {}", node.reason);
  // Slurm leaves it down if ReturnToService was lowered.
  if (node.slurmd_start >= since && node.is("DOWN+") && node.reason.starts_with(kAbsentReason)) {
    resume_nodes(slurm, slurm.context().node.name);
    throw TransientError("the node is returning to service");
  }
  if (node.slurmd_start < since || node.is("NOT_RESPONDING") || node.is("POWERED_DOWN") ||
      node.is("POWERING_UP")) {
    throw TransientError("waiting for slurmd to register; the node is {}", node.state);
  }
}

bool is_forgotten(const Slurm& slurm) {
  try {
    require_controller(slurm);
    return view_node(slurm).is("POWERED_DOWN");
  } catch (const TransientError&) {
    return false;
  }
}

void require_controller(const Slurm& slurm) {
  Strings causes;
  for (const ControllerHost& host : slurm.hosts()) {
    try {
      return require_listener(address_of(host), slurmctld_port(slurm.controller()));
    } catch (const TransientError& error) {
      causes.emplace_back(error.what());
    }
  }
  throw TransientError("waiting for the controller: {}", join(causes, "; "));
}

void update_drain(const Slurm& slurm, const std::string& failed_step) {
  const Context& context = slurm.context();
  const bool was_drained = !context.journal.value("slurm", "drained").empty();
  if (context.role() != Role::kCompute || (failed_step.empty() && !was_drained) || interrupted() ||
      !unit_is_active("slurmd"))
    return;
  try {
    const NodeView node = view_node(slurm);
    const bool is_ours = node.reason.starts_with(kOurReason);
    if (failed_step.empty()) {
      if (is_ours && node.is("DRAIN")) update_node(slurm, context.node.name, {"State=UNDRAIN"});
      context.journal.set("slurm", "drained", {});
    } else if (is_ours || (!node.is("DRAIN") && !node.is("DOWN"))) {
      context.journal.set("slurm", "drained", {"yes"});
      update_node(slurm, context.node.name,
                  {"State=DRAIN", fmt::format("Reason={}{} failed", kOurReason, failed_step)});
      log::warn("this node is drained: its jobs finish, and it takes no more until a run succeeds");
    }
  } catch (const Error& error) {
    // After a failure there is nothing worse to report; after a success, the node is still drained.
    if (failed_step.empty()) throw Error("cannot clear this node's drain: {}", error.what());
    log::warn("cannot drain this node: {}", error.what());
  }
}

void mark_absent_nodes_down(const Slurm& slurm) {
  const Strings absent = list_nodes(slurm, "idle~ none");
  if (absent.empty()) return;
  update_node(slurm, join(absent, ","), {"State=DOWN", fmt::format("Reason={}", kAbsentReason)});
  // One that registered between the list and the update has lost its ~.
  const Strings present = list_nodes(slurm, fmt::format("down {}", kAbsentReason));
  if (!present.empty()) resume_nodes(slurm, join(present, ","));
}

}  // namespace slurmboot
