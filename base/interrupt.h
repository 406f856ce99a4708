#pragma once

#include "base/clock.h"
#include "base/unique_fd.h"

namespace slurmboot {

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
