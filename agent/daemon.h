#pragma once

#include "agent/context.h"
#include "agent/step.h"
#include "agent/step_log.h"
#include "agent/system_files.h"

namespace slurmboot {

/// A systemd service as it should be running.
struct Daemon {
  std::string unit;
  SystemFiles files;
  /// What else it has read at its start, such as a key: a change takes a restart.
  std::string inputs;
  /// Throws TransientError until the daemon really serves. A unit can be active and do nothing.
  std::function<void()> probe = [] {};
  /// Where it says why it died, if not in the journal.
  fs::path log_file;
  Seconds patience{120};
  /// If set, a start that takes longer is given up with a TransientError.
  Seconds start_limit{0};
  /// If set, says whether it must restart to make itself known to the controller again.
  std::function<bool()> is_forgotten;
  /// Between probes. Short only where they ask nothing of another machine.
  Milliseconds longest_pause{1000};
};

/// A daemon stopped before it served.
class DaemonDied : public Error {
 public:
  using Error::Error;
};

/// Why it must be started or restarted; empty if it is running as it should.
std::string restart_reason(const Context& context, const Daemon& daemon);

/// Installs its files, restarts it and waits until it serves. Throws DaemonDied with its last
/// words.
void restart(const Context& context, const Daemon& daemon, StepLog& log);

/// Waits until it serves, or has died.
void await_daemon(const Daemon& daemon, StepLog& log);

/// The step for a daemon that needs no more than that. `describe` is called when its turn comes.
Step daemon_step(const Context& context, const std::string& name,
                 const std::function<Daemon()>& describe);

}  // namespace slurmboot
