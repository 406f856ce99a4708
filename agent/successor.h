#pragma once

#include "base/file.h"
#include "cloud/channel.h"

/// The channel names the agent that is to apply its bundle. Any other fetches it and hands over,
/// which is why instance templates never need to change.
namespace slurmboot {

/// The release's agent for this machine, unless that is this program.
std::optional<AgentRelease> successor_in(const Release& release);

/// Downloads and verifies the agent unless it is installed, and returns its path.
fs::path install_agent(ObjectStore& store, const ObjectName& prefix, const AgentRelease& release);

/// Replaces this process with `agent`, unless that is this program or not there.
void hand_over(const fs::path& agent, const Strings& argv);

/// Points the startup script's links at this program, so that `agent` knows its options.
void take_over_links();

/// Where the unit finds the agent.
fs::path boot_agent_path();

/// Whether `boot_agent_path` is this program, and making it so.
bool is_boot_agent();
void become_boot_agent();

}  // namespace slurmboot
