#include "agent/abandoned_commands.h"

#include <csignal>

#include "agent/state.h"
#include "base/log.h"
#include "base/process_table.h"
#include "base/retry.h"

namespace slurmboot {

void label_commands(const Paths& paths) {
  ::setenv(kHeldKeysVariable, (environment_value(kHeldKeysVariable) + " " + paths.key).c_str(), 1);
}

void end_abandoned_commands(const Paths& paths) {
  const auto is_this_bundles = [&](const std::string& keys) {
    return keys.ends_with(" " + paths.key);
  };
  const auto start = Clock::now();
  retry({start + Seconds(30), Milliseconds(500), say_nothing}, [&] {
    const std::vector<pid_t> abandoned = find_commands(kHeldKeysVariable, is_this_bundles);
    for (const pid_t pid : abandoned) {
      struct stat process{};
      // Any user can start a process with this environment. One of root's gets a moment to finish.
      if (::stat(fmt::format("/proc/{}", pid).c_str(), &process) != 0 || process.st_uid != 0)
        continue;
      if (Clock::now() - start > Seconds(1)) {
        log::warn("ending process {}, which an earlier agent left behind", pid);
        ::kill(-pid, SIGKILL);
      }
      throw TransientError("process {}, which an earlier agent left behind, does not end", pid);
    }
  });
}

}  // namespace slurmboot
