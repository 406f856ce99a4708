#pragma once

#include <fmt/core.h>

#include <string>

#include "base/error.h"

/// Messages for people, on standard error. Standard output is for what a command reports.
namespace slurmboot::log {

enum class Level { kInfo, kWarning, kError };

void write(Level level, std::string_view message);

/// Lines that a program printed, already redacted. They get no time of day.
void relay(std::string_view lines);

enum class Stamp { kTime, kDateAndTime };

/// Starts each further line with the time.
void show_time(Stamp stamp = Stamp::kTime);

/// From now on `secret` is masked in every message and by `redact`.
void hide(const std::string& secret);
std::string redact(std::string text);

template <typename... Args>
void info(fmt::format_string<Args...> text, Args&&... args) {
  write(Level::kInfo, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> text, Args&&... args) {
  write(Level::kWarning, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> text, Args&&... args) {
  write(Level::kError, fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace slurmboot::log
