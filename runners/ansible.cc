#include "runners/ansible.h"

#include "runners/packages.h"

namespace slurmboot {

std::optional<Strings> ansible_invocation(const fs::path& playbook,
                                          const std::string& search_path) {
  // Cluster Toolkit's images keep Ansible in a virtual environment of their own.
  const auto program = find_program("ansible-playbook", search_path + ":/usr/local/ghpc-venv/bin");
  if (!program) return std::nullopt;
  return Strings{program->string(), "--connection=local", "--inventory=localhost,",
                 "--limit=localhost", playbook.string()};
}

void install_ansible(const Command& like, const Notify& notify) {
  try {
    install_package({.deb = "ansible", .rpm = "ansible-core"}, like, notify);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    throw Error("ansible-playbook is not on this node, and installing it failed: {}", error.what());
  }
}

}  // namespace slurmboot
