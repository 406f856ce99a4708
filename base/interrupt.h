#pragma once

#include <chrono>
#include <string>

#include "base/unique_fd.h"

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

/// Keeps SIGINT, SIGTERM and SIGHUP pending instead of fatal, so that every thread can see them and
/// unwind. Call it before starting a thread.
void hold_interrupts();

bool interrupted();

/// Takes a held signal as dealt with, so that there can be a clean-up.
void dismiss_interrupt();

/// Becomes readable, and stays so, once a held signal is pending.
UniqueFd interrupt_fd();

/// Waits for `duration`. Throws Interrupted.
void pause_for(Milliseconds duration);

}  // namespace slurmboot
