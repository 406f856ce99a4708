#pragma once

#include "agent/context.h"
#include "agent/step.h"

/// The units that start the agent between boots: to follow the channel, and on preemption.
namespace slurmboot {

/// Whether the bundle asks for any.
bool wants_standing_units(const Context& context);

/// Adds a step that starts those it asks for and removes the others, if there is need.
void add_standing_units(const Context& context, Plan& plan);

}  // namespace slurmboot
