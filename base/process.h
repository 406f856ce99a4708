#pragma once

#include <functional>
#include <map>
#include <optional>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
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

/// A program ran, and did not succeed.
class CommandFailed : public Error {
 public:
  CommandFailed(const std::string& message, ExitStatus ended)
      : Error("{}", message), status(std::move(ended)) {}

  ExitStatus status;
};

/// Nothing unless `error` is a CommandFailed.
std::optional<ExitStatus> ending_of(const std::exception& error);

/// Runs the command in a session of its own. On timeout, and before throwing Interrupted, it ends
/// the whole process group. A daemon that the command leaves behind keeps running, and may keep
/// writing. Throws Error if the program cannot be started.
ExitStatus run(const Command& command);

/// The output of a command that must succeed.
std::string run_checked(const Command& command);

std::optional<fs::path> find_program(const std::string& name,
                                     std::string_view path = environment_value("PATH"));

/// `run` gives a command its own process id in this variable, which tells it from its descendants.
inline constexpr std::string_view kOwnPid = "SLURMBOOT_PID";

}  // namespace slurmboot
