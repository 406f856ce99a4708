#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace slurmboot {

using Environment = std::map<std::string, std::string>;

struct Command {
  /// A program without a slash is looked up in the command's PATH.
  Strings argv;
  /// Set on top of this process's environment.
  Environment environment;
  fs::path directory;
  /// Zero means none.
  Milliseconds timeout = Seconds(60);
  /// Standard input; the way to pass a secret.
  std::string input;
  /// Hears standard output and error as they come. Without it, they are kept in the result.
  std::function<void(std::string_view)> on_output;
};

struct ExitStatus {
  enum class Kind { kExited, kSignalled, kTimedOut };

  Kind kind = Kind::kExited;
  /// The exit code, the signal, or the limit in seconds.
  int code = 0;
  /// The last 4 MiB.
  std::string output;

  bool ok() const { return kind == Kind::kExited && code == 0; }
  /// "exited with status 3", followed by the last lines of any output.
  std::string describe() const;
};

/// Runs the command in a session of its own. On timeout, and before throwing Interrupted, it ends
/// the whole process group. A daemon that the command leaves behind keeps running, and may keep
/// writing. Throws Error if the program cannot be started.
ExitStatus run(const Command& command);

/// The output of a command that must succeed.
std::string run_checked(const Command& command);

std::optional<fs::path> find_program(const std::string& name,
                                     std::string_view path = environment_value("PATH"));

/// The living commands that `run` started, in any process, whose `variable` satisfies `select`.
/// Not their descendants, though those have the same environment.
std::vector<pid_t> find_commands(const std::string& variable,
                                 const std::function<bool(const std::string&)>& select);

/// The processes with this name that are running in our PID namespace.
std::vector<pid_t> find_processes(std::string_view name);

}  // namespace slurmboot
