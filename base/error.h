#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace slurmboot {

/// Exit statuses of both programs.
enum ExitCode : int { kExitDone = 0, kExitFailed = 1, kExitBadInput = 2, kExitDeferred = 3 };

/// A failed operation. The message names the action, its object and the cause.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// The user must change a file or an option.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The same call may succeed later; `retry` repeats it.
class TransientError : public Error {
 public:
  using Error::Error;
};

/// What a later version stored.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

/// A signal asked the program to stop.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted by a signal") {}
};

/// Throws "cannot ACTION OBJECT: " and the text of errno.
[[noreturn]] inline void throw_errno(std::string_view action, std::string_view object) {
  throw Error("cannot {} {}: {}", action, object, std::generic_category().message(errno));
}

}  // namespace slurmboot
