#include "bundler/blueprint/slurm_settings.h"

#include "base/error.h"
#include "base/file.h"
#include "bundler/blueprint/functions.h"
#include "manifest/cluster.h"
#include "manifest/plain_text.h"
#include "manifest/shell_words.h"

namespace slurmboot {
namespace {

/// Where the Toolkit's daemons live and how they find each other, which is now the agent's affair.
constexpr const char* kPlumbing =
    "clustername|slurmctldhost|statesavelocation|slurmuser|auth(alt.*|type)|credtype|.*pidfile|.*"
    "logfile|slurmdspooldir|"
    "accountingstorage(type|host|backuphost)|dbd(backup)?(host|addr)|storage(type|host|port|user|"
    "pass|loc)|cgroupautomount";

void put(Entries& settings, const std::string& name, const Yaml& value) {
  std::erase_if(settings, [&](const auto& it) { return is_same_setting(it.first, name); });
  settings.emplace_back(name, value);
}

/// Whether the line is carried out.
bool read_line(std::string line, Position position, Entries& settings) {
  line = replace_all(replace_all(std::move(line), "{slurmlog}", "/var/log/slurm"), "{state_save}",
                     kSlurmStateDirectory);
  if (matches(lower_case(line), "[{][a-z_]+[}]|include +cloud.conf")) return true;
  for (const std::string& word : shell_words(line)) {
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const std::string value = word.substr(equals + 1);
    if (matches(lower_case(name), kPlumbing) ||
        matches(value, "[{](mpi_default|control_host_port)[}]"))
      continue;
    if (equals == std::string::npos || value.contains('{') ||
        matches(lower_case(name), "nodename|nodeset|partitionname|downnodes"))
      return false;
    put(settings, name, make_plain(value, position));
  }
  return true;
}

Entries read_template(Inputs& controller, const std::string& file) {
  const Yaml path = controller.conversion.local_file(controller.get(file + "_tpl"));
  const Yaml inline_text = controller.get(file + "_template");
  const Yaml& given = is_empty(inline_text) ? path : inline_text;
  Entries settings;
  if (is_empty(given) || !controller.conversion.need(given)) return settings;
  const std::string text = given == path ? plain_text(read_file(path->text, 1 << 20)) : given->text;
  int number = 0;
  for (const std::string_view written : split_lines(text)) {
    ++number;
    const std::string line = trim(written.substr(0, written.find('#')));
    try {
      if (line.empty() || read_line(line, given->position, settings)) continue;
    } catch (const InputError&) {
      // An open quote: reported below.
    }
    controller.unsupported(
        fmt::format("{}_tpl:{}", file, number), given->position,
        "that line of the template is more than a plain setting; write it in the cluster file");
  }
  return settings;
}

void read_cloud_parameters(Inputs& controller, Entries& settings) {
  const std::map<std::string, std::string> names{
      {"resume_rate", "ResumeRate"},
      {"resume_timeout", "ResumeTimeout"},
      {"suspend_rate", "SuspendRate"},
      {"suspend_timeout", "SuspendTimeout"},
      {"slurmd_timeout", "SlurmdTimeout"},
      {"slurmctld_timeout", "SlurmctldTimeout"},
      {"unkillable_step_timeout", "UnkillableStepTimeout"},
      {"tree_width", "TreeWidth"},
      {"private_data", "PrivateData"},
      {"scheduler_parameters", "SchedulerParameters"},
      {"prolog_flags", "PrologFlags"},
      {"switch_type", "SwitchType"},
      {"topology_param", "TopologyParam"}};
  const Yaml parameters = controller.get("cloud_parameters");
  if (!parameters || (as_unknown(parameters) && !controller.conversion.need(parameters))) return;
  for (const YamlField& field : parameters->fields) {
    if (is_empty(field.value) || field.key == "no_comma_params") continue;
    if (!names.contains(field.key)) {
      controller.unsupported(
          "cloud_parameters." + field.key, field.position,
          "set it under slurm_conf in a cluster file, with any file that it needs");
    } else if (field.value->kind == YamlNode::Kind::kList) {
      put(settings, names.at(field.key),
          call_function("join", {controller.text(","), field.value}, field.position));
    } else {
      put(settings, names.at(field.key), field.value);
    }
  }
}

}  // namespace

Entries convert_slurm_settings(Inputs& controller) {
  Entries slurm = read_template(controller, "slurm_conf");
  read_cloud_parameters(controller, slurm);
  return {{"slurm_conf", controller.map(slurm)},
          {"slurmdbd_conf", controller.map(read_template(controller, "slurmdbd_conf"))},
          {"cgroup_conf", controller.map(read_template(controller, "cgroup_conf"))}};
}

}  // namespace slurmboot
