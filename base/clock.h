#pragma once

#include <chrono>
#include <string>

namespace slurmboot {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::seconds;
using Milliseconds = std::chrono::milliseconds;

/// The time `limit` from now. Zero means never.
Clock::time_point deadline_after(Milliseconds limit);

/// What is left until `deadline`, as poll(2) takes it.
int poll_timeout(Clock::time_point deadline);

double seconds_since(Clock::time_point start);

/// Seconds since 1970, and those as RFC 3339 in UTC.
double wall_time();
std::string format_time(double seconds);

}  // namespace slurmboot
