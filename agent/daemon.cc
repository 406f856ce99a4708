#include "agent/daemon.h"

#include <fcntl.h>

#include <algorithm>

#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/process.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

std::string fingerprint_of(const Daemon& daemon) {
  std::string text = daemon.inputs;
  for (const SystemFile& file : daemon.files) text += file.content;
  return sha256(text);
}

uint64_t log_size(const Daemon& daemon) {
  return !daemon.log_file.empty() && fs::exists(daemon.log_file) ? fs::file_size(daemon.log_file)
                                                                 : 0;
}

/// Puts what the daemon logged since `log_start` into the step's log, and returns its worst line.
std::string last_words(const Daemon& daemon, uint64_t log_start, StepLog& log) {
  std::string text;
  const uint64_t size = log_size(daemon);
  const bool is_from_file = size > log_start;
  if (is_from_file) {
    const uint64_t from = std::max(log_start, size - std::min<uint64_t>(size, 4000));
    text = read_at(open_file(daemon.log_file, O_RDONLY), from, size - from, daemon.log_file);
  } else {
    run({.argv = {"journalctl", "--sync"}});
    text = run({.argv = {"journalctl", "--quiet", "--boot", "--lines=15", "--output=cat", "--unit",
                         daemon.unit}})
               .output;
  }
  log.output(text);
  for (const char* severity : {"fatal: ", "rror: "}) {
    const size_t at = text.rfind(severity);
    if (at == std::string::npos) continue;
    // A message in Slurm's log file may have several lines, up to the next [time].
    const std::string rest = text.substr(at + strlen(severity));
    return ": " + join(split(rest.substr(0, rest.find(is_from_file ? "\n[" : "\n")), "\n"), " ");
  }
  return "";
}

}  // namespace

std::string restart_reason(const Context& context, const Daemon& daemon) {
  if (!unit_is_active(daemon.unit)) return "it is not running";
  if (context.journal.value("slurm", daemon.unit) != fingerprint_of(daemon))
    return "its settings changed";
  return daemon.is_forgotten && daemon.is_forgotten() ? "the controller has lost track of it" : "";
}

void await_daemon(const Daemon& daemon, StepLog& log) {
  const auto start = Clock::now();
  const Notify notify = [&, waiting = log.waiting()](const std::string& message) {
    if (Clock::now() - start > Seconds(3)) waiting(message);
  };
  retry({start + daemon.patience, daemon.longest_pause, notify}, [&] {
    const std::string state = unit_state(daemon.unit);
    if (state == "failed" || state == "inactive") throw Error("{} stopped", daemon.unit);
    if (state != "active") throw TransientError("{} is {}", daemon.unit, state);
    daemon.probe();
  });
}

void restart(const Context& context, const Daemon& daemon, StepLog& log) {
  const bool is_ours =
      std::ranges::contains(daemon.files, unit_file(daemon.unit), &SystemFile::path);
  if (!is_ours && !unit_exists(daemon.unit)) {
    throw Error("this node has no {}.service; add it to the image, or install it in a runner",
                daemon.unit);
  }
  context.journal.set("slurm", daemon.unit, {});
  install_files(daemon.files);
  // Asked, not inferred: an earlier run may have been killed between the write and the reload.
  if (is_ours || unit_property(daemon.unit, "NeedDaemonReload") == "yes")
    systemctl({"daemon-reload"});
  const uint64_t log_start = log_size(daemon);
  run({.argv = {"systemctl", "reset-failed", daemon.unit}});
  // A Type=notify unit blocks here for as long as its daemon is not ready.
  const Seconds limit = daemon.start_limit.count() > 0 ? daemon.start_limit : daemon.patience;
  if (run({.argv = {"systemctl", "restart", daemon.unit}, .timeout = limit}).kind ==
      ExitStatus::Kind::kTimedOut) {
    if (daemon.start_limit.count() > 0) systemctl({"stop", daemon.unit});
    throw TransientError("{} was not ready after {} s{}", daemon.unit, limit.count(),
                         last_words(daemon, log_start, log));
  }
  try {
    await_daemon(daemon, log);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    const std::string cause = last_words(daemon, log_start, log);
    if (unit_is_active(daemon.unit)) throw Error("{}", error.what());
    throw DaemonDied("{}{}", error.what(), cause);
  }
  context.journal.set("slurm", daemon.unit, {fingerprint_of(daemon)});
}

Step daemon_step(const Context& context, const std::string& name,
                 const std::function<Daemon()>& describe) {
  const auto daemon = std::make_shared<Daemon>();
  const auto check = [&context, daemon, describe] {
    *daemon = describe();
    const std::string reason = restart_reason(context, *daemon);
    return reason.empty() ? stale_reason(daemon->files) : reason;
  };
  const auto action = [&context, daemon](StepLog& log) {
    // A file that merely drifted is mended under the running daemon.
    if (restart_reason(context, *daemon).empty()) {
      install_files(daemon->files);
    } else {
      restart(context, *daemon, log);
    }
    return Effect::kChanged;
  };
  return {name, check, action, [daemon] { return preview_files(daemon->files); }};
}

}  // namespace slurmboot
