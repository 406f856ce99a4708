#include "runners/runner.h"

#include "base/interrupt.h"
#include "runners/ansible.h"
#include "runners/directory.h"
#include "runners/shell.h"

namespace slurmboot {
namespace {

Strings invocation(const Runner& runner, const fs::path& program, const Command& command,
                   const RunnerSetting& setting) {
  const std::string search_path = environment_value("PATH");
  if (runner.type == RunnerType::kShell) return shell_invocation(program, search_path);
  auto words = ansible_invocation(program, search_path);
  if (!words && setting.may_install_ansible) {
    setting.notify("installing Ansible");
    // The runner's own limit was chosen with its playbook in mind.
    Command install = command;
    install.timeout = Seconds(1800);
    install_ansible(install, setting.notify);
    words = ansible_invocation(program, search_path);
  }
  if (!words) {
    throw Error("ansible-playbook is not on this node{}; add it to the image",
                setting.may_install_ansible ? "" : ", and install_ansible is false");
  }
  return *words;
}

void attempt(const Runner& runner, const fs::path& program, const RunnerSetting& setting) {
  Command command = setting.command;
  command.timeout = Seconds(runner.time_limit());
  command.argv = invocation(runner, program, command, setting);
  command.argv.append_range(runner.args);
  if (const ExitStatus status = run(command); !status.ok())
    throw CommandFailed(status.describe(), status);
}

}  // namespace

void execute_runner(const Runner& runner, const fs::path& root, const RunnerSetting& setting) {
  const fs::path program = runner.program.empty() ? root : root / runner.program;
  if (runner.destination.starts_with('/')) refuse_squatted(program);
  for (int tried = 1;; ++tried) {
    try {
      return attempt(runner, program, setting);
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      if (runner.retries == 0) throw;
      if (tried > runner.retries) {
        const std::string message =
            fmt::format("{} on the last of {} attempts", error.what(), tried);
        if (const auto ending = ending_of(error)) throw CommandFailed(message, *ending);
        throw Error("{}", message);
      }
      setting.notify(fmt::format("attempt {} of {} {}", tried, runner.retries + 1L, error.what()));
    }
    pause_for(std::min<Milliseconds>(Milliseconds(500L << std::min(tried, 8)), Seconds(30)));
  }
}

}  // namespace slurmboot
