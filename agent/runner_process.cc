#include "agent/runner_process.h"

#include <algorithm>

#include "agent/runner_secrets.h"
#include "base/log.h"
#include "runners/runner.h"

namespace slurmboot {
namespace {

Environment environment_for(const Context& context) {
  const Node& node = context.node;
  const bool is_compute = context.role() == Role::kCompute;
  Environment environment{
      {"SLURMBOOT_ROLE", context.role() == Role::kNone ? "" : name_of(context.role())},
      {"SLURMBOOT_NODESET", is_compute ? node.audience.group : ""},
      {"SLURMBOOT_CLUSTER", node.cluster},
      {"SLURMBOOT_NODE", node.name},
      {"SLURMBOOT_BUNDLE", context.manifest.digest},
      {"SLURMBOOT_ADDRESSES", join(node.instance.addresses, " ")},
      {"SLURMBOOT_AGENT", fmt::format("/proc/{}/exe", ::getpid())},
      {"HOME", "/root"},
      {"USER", "root"},
      {"LOGNAME", "root"},
      {"PWD", context.paths.work().string()},
      // The same at boot as under an admin's ssh, and Ansible demands UTF-8.
      {"LANG", "C.UTF-8"},
      {"LC_ALL", ""},
      {"PYTHONUNBUFFERED", "1"}};
  // The http_proxy runner leaves this for those after it.
  for (const std::string& line :
       split(read_file_if_present(fs::path(kRunRoot) / "proxy.env").value_or(""), "\n")) {
    environment[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  return environment;
}

}  // namespace

void run_runner(const Context& context, const Runner& runner, const fs::path& root, StepLog& log) {
  Environment environment = provide_secrets(context, runner, log.waiting());
  environment.merge(environment_for(context));
  execute_runner(runner, root,
                 {.command = {.environment = environment,
                              .directory = context.paths.work(),
                              .on_output = [&](std::string_view bytes) { log.output(bytes); }},
                  .may_install_ansible = context.cluster().install_ansible,
                  .notify = log.waiting()});
}

void adopt_standard_environment() {
  ::umask(022);
  Strings directories = split(environment_value("PATH"), ":");
  std::erase_if(directories,
                [](const std::string& directory) { return !directory.starts_with('/'); });
  for (const char* standard :
       {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
    if (!std::ranges::contains(directories, standard)) directories.emplace_back(standard);
  }
  ::setenv("PATH", join(directories, ":").c_str(), 1);
}

}  // namespace slurmboot
