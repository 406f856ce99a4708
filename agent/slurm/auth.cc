#include "agent/slurm/auth.h"

#include "agent/daemon.h"
#include "agent/slurm/handout.h"
#include "agent/slurm/state_directory.h"
#include "agent/step_log.h"
#include "base/accounts.h"
#include "base/bytes.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

constexpr size_t kKeyBytes = 1024;

std::string key_name(const Slurm& slurm) {
  return slurm.controller().enable_slurm_auth ? "slurm.key" : "munge.key";
}

fs::path key_path(Slurm& slurm) {
  return (slurm.controller().enable_slurm_auth ? slurm.installation().config_directory
                                               : "/etc/munge") /
         key_name(slurm);
}

SystemFile key_file(Slurm& slurm, std::string key) {
  const bool is_slurms = slurm.controller().enable_slurm_auth;
  const Account owner = find_account(is_slurms ? "slurm" : "munge");
  return {key_path(slurm), std::move(key), {is_slurms ? 0600U : 0400U, owner.user, owner.group}};
}

/// The key, if this node has it at first hand.
std::optional<std::string> master_key(const Slurm& slurm) {
  if (const std::string& named = slurm.controller().auth_key_file; !named.empty()) {
    auto key = read_file_if_present(named);
    if (!key)
      throw Error("auth_key_file names {}, which is not on this node; add it to the image", named);
    return key;
  }
  if (slurm.context().role() != Role::kController) return std::nullopt;
  return read_file_if_present(handout_directory() / key_name(slurm));
}

/// The installed key, if it is the one that we put there and not one that a package left.
std::optional<std::string> installed_key(Slurm& slurm) {
  auto key = read_file_if_present(key_path(slurm));
  return key && sha256(*key) == slurm.context().journal.value("slurm", "key") ? key : std::nullopt;
}

bool lacks_machine(const Context& context, const Machines& machines) {
  const Nodeset* nodeset = context.role() == Role::kCompute
                               ? context.cluster().find_nodeset(context.node.audience.group)
                               : nullptr;
  return nodeset != nullptr && needs_machine(*nodeset) && machines.find(*nodeset) == nullptr;
}

std::string check_key(Slurm& slurm) {
  const Context& context = slurm.context();
  const auto installed = installed_key(slurm);
  if (!installed) return "the node does not have the cluster's key";
  const auto master = master_key(slurm);
  if (context.role() == Role::kController && !master) return "Slurm's state has no key";
  if (lacks_machine(context, handed_machines(context))) return "the node's shape is not known here";
  if (!master && context.options.reapply) return "--reapply";
  return stale_reason({key_file(slurm, master.value_or(*installed))});
}

/// Also stores the machines. Given a key, it only needs those, or checks that the key still holds.
std::string copy_from_handout(Slurm& slurm, std::optional<std::string> key, Seconds patience,
                              StepLog& log) {
  const Context& context = slurm.context();
  const bool can_do_without = key && !lacks_machine(context, handed_machines(context));
  try {
    visit_handout(slurm, can_do_without ? Seconds(5) : patience, log, [&](const fs::path& handout) {
      const std::string machines = read_file_if_present(handout / kMachinesFile).value_or("");
      if (lacks_machine(context, Machines::parse(machines))) {
        throw TransientError("it has not applied a bundle with nodeset {} as it is now",
                             context.node.audience.group);
      }
      context.journal.set("slurm", "machines", {machines});
      if (!slurm.controller().auth_key_file.empty()) return;
      auto offered = read_file_if_present(handout / key_name(slurm));
      if (!offered) throw TransientError("it has not made {} yet", key_name(slurm));
      key = std::move(offered);
    });
  } catch (const TransientError& error) {
    if (!can_do_without) throw;
    log.say(fmt::format("keeping the present key: {}", error.what()));
  }
  return key.value_or("");
}

Effect install_key(Slurm& slurm, Seconds patience, StepLog& log) {
  const Context& context = slurm.context();
  auto key = master_key(slurm);
  if (context.role() == Role::kController) {
    prepare_state_directory();
    // If the state was lost, the key that the other nodes have goes back into it.
    if (!key)
      key = create_once(handout_directory() / key_name(slurm),
                        installed_key(slurm).value_or(random_bytes(kKeyBytes)), {0400});
  } else if (!key || lacks_machine(context, handed_machines(context))) {
    key = copy_from_handout(slurm, key ? key : installed_key(slurm), patience, log);
  }
  const bool changed = install_files({key_file(slurm, *key)});
  context.journal.set("slurm", "key", {sha256(*key)});
  return changed ? Effect::kChanged : Effect::kUnchanged;
}

}  // namespace

Machines handed_machines(const Context& context) {
  return Machines::parse(context.journal.value("slurm", "machines"));
}

std::string slurm_key_mark(const Slurm& slurm) {
  return slurm.controller().enable_slurm_auth ? slurm.context().journal.value("slurm", "key") : "";
}

Step key_step(Slurm& slurm, Seconds patience) {
  return {"slurm:key", [&slurm] { return check_key(slurm); },
          [&slurm, patience](StepLog& log) { return install_key(slurm, patience, log); }};
}

Step munge_step(Slurm& slurm) {
  const auto round_trip = [] {
    ExitStatus status = run({.argv = {"munge", "--no-input"}});
    if (status.ok()) status = run({.argv = {"unmunge"}, .input = status.output});
    if (!status.ok()) throw TransientError("a munge credential's round trip {}", status.describe());
  };
  return daemon_step(slurm.context(), "slurm:munge", [&slurm, round_trip] {
    return Daemon{.unit = "munge",
                  .inputs = slurm.context().journal.value("slurm", "key"),
                  .probe = round_trip,
                  .patience = Seconds(30)};
  });
}

}  // namespace slurmboot
