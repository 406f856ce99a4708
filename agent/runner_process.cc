#include "agent/runner_process.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "agent/state.h"
#include "base/log.h"
#include "runners/runner.h"

namespace slurmboot {
namespace {

/// When the process started, which tells it from a later one with its number. Empty if it has
/// ended.
std::string start_time_of(pid_t pid) {
  const std::string stat = read_file_if_present(fmt::format("/proc/{}/stat", pid)).value_or("");
  const Strings fields = split(stat.substr(stat.rfind(')') + 1), " ");
  return fields.size() > 19 && fields[0] != "Z" ? fields[19] : "";
}

Environment environment_for(const Context& context) {
  const Node& node = context.node;
  const bool is_compute = context.role() == Role::kCompute;
  return {{"SLURMBOOT_ROLE", context.role() == Role::kNone ? "" : name_of(context.role())},
          {"SLURMBOOT_NODESET", is_compute ? node.audience.group : ""},
          {"SLURMBOOT_CLUSTER", node.cluster},
          {"SLURMBOOT_NODE", node.name},
          {"SLURMBOOT_BUNDLE", context.manifest.digest},
          {kHeldKeysVariable, trim(environment_value(kHeldKeysVariable) + " " + context.paths.key)},
          {"HOME", "/root"},
          {"USER", "root"},
          {"LOGNAME", "root"},
          {"PWD", context.paths.work().string()},
          // The same at boot as under an admin's ssh, and Ansible demands UTF-8.
          {"LANG", "C.UTF-8"},
          {"LC_ALL", ""},
          {"PYTHONUNBUFFERED", "1"}};
}

}  // namespace

void run_runner(const Context& context, const Runner& runner, const fs::path& root, StepLog& log) {
  const fs::path note = context.paths.runner_process();
  const UniqueFd note_fd = open_file(note, O_WRONLY | O_CREAT | O_TRUNC);
  const auto on_start = [&](pid_t pid) {
    write_at(note_fd, 0, fmt::format("{:<12}{:<24}", pid, start_time_of(pid)), note);
  };
  execute_runner(runner, root,
                 {.command = {.environment = environment_for(context),
                              .directory = context.paths.work(),
                              .on_output = [&](std::string_view bytes) { log.output(bytes); },
                              .on_start = on_start},
                  .may_install_ansible = context.cluster().install_ansible,
                  .notify = log.waiting()});
}

void end_abandoned_runner(const Paths& paths) {
  const Strings note = split(read_file_if_present(paths.runner_process()).value_or(""), " ");
  const pid_t pid = note.size() == 2 ? parse_number<pid_t>(note[0]).value_or(0) : 0;
  if (pid <= 1 || start_time_of(pid) != note[1]) return;
  log::warn("ending process {}, a runner that an earlier agent left behind", pid);
  ::kill(-pid, SIGKILL);
  retry({Clock::now() + Seconds(30), Milliseconds(200), [](const std::string&) {}}, [&] {
    if (start_time_of(pid) == note[1]) throw TransientError("process {} does not end", pid);
  });
}

void adopt_standard_environment() {
  ::umask(022);
  Strings directories = split(environment_value("PATH"), ":");
  std::erase_if(directories,
                [](const std::string& directory) { return !directory.starts_with('/'); });
  for (const char* standard :
       {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
    if (std::ranges::count(directories, standard) == 0) directories.emplace_back(standard);
  }
  ::setenv("PATH", join(directories, ":").c_str(), 1);
}

}  // namespace slurmboot
