#pragma once

#include "base/process.h"
#include "base/retry.h"

namespace slurmboot {

/// The words that run the playbook on this node alone, as Cluster Toolkit does; nothing if Ansible
/// is not installed.
std::optional<Strings> ansible_invocation(const fs::path& playbook, const std::string& search_path);

/// Installs the distribution's Ansible. `like` gives the environment, limit and output.
void install_ansible(const Command& like, const Notify& notify);

}  // namespace slurmboot
