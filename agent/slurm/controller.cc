#include "agent/slurm/controller.h"

#include <boost/filesystem/directory.hpp>

#include "agent/daemon.h"
#include "agent/slurm/auth.h"
#include "agent/slurm/config.h"
#include "agent/slurm/handout.h"
#include "agent/slurm/hosts.h"
#include "agent/slurm/node_health.h"
#include "agent/slurm/retirement.h"
#include "agent/slurm/state_directory.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/accounts.h"
#include "base/bytes.h"
#include "base/file_lock.h"
#include "base/listener.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

fs::path started_marker() { return handout_directory() / "started"; }
SlurmConfig config_for(Slurm& slurm, const Machines& machines) {
  return make_config(slurm.context().cluster(), slurm.context().node.cluster, slurm.installation(),
                     machines, implied_address(slurm.context()));
}

SystemFiles files_in(const fs::path& directory, const SlurmConfig& config) {
  SystemFiles files;
  for (const auto& [name, content] : config.files) files.push_back({directory / name, content});
  return files;
}

std::string mark_of(const SlurmConfig& config) {
  std::string all;
  for (const auto& [name, content] : config.files) all += content;
  return sha256(all);
}

/// The files that slurmctld last ran on.
fs::path proven_directory(const Slurm& slurm) {
  return slurm.context().paths.state() / "slurm-proven";
}

Strings nodes_dropped_by(const Slurm& slurm, const SlurmConfig& config) {
  if (slurm.context().journal.value("slurm", "proven").empty()) return {};
  return leaving_nodes(read_file(proven_directory(slurm) / "slurm.conf"),
                       config.files.at("slurm.conf"));
}

void check_with_slurm(const SlurmConfig& config) {
  const TemporaryDirectory trial(kRunRoot);
  install_files(files_in(trial.path(), config));
  const Environment there{{"SLURM_CONF", (trial.path() / "slurm.conf").string()}};
  const auto refuse = [&](const ExitStatus& status) {
    throw Error("Slurm refuses the new configuration, and the old stays in force: its check {}",
                replace_all(status.describe(), trial.path().string() + "/", ""));
  };
  ExitStatus status =
      run({.argv = {"scontrol", "show", "hostnames", "trial"}, .environment = there});
  if (!status.ok()) refuse(status);
  // No client reads cgroup.conf. Given a node that does not exist, slurmd reads it and then stops.
  if (!find_program("slurmd")) return;
  status = run({.argv = {"slurmd", "-G", "-N", "trial"}, .environment = there});
  if (status.output.contains("parse cgroup.conf")) refuse(status);
}

void ping(Slurm& slurm) {
  require_listener("localhost", slurmctld_port(slurm.controller()));
  if (slurm.is_primary()) return slurm.control().require_answer();
  // Queries go to the controller in charge; only a ping reaches a backup.
  if (!std::ranges::contains(slurm.control().controllers_up(), slurm.context().node.name))
    throw TransientError("slurmctld does not answer a ping");
}

Daemon slurmctld(Slurm& slurm, const SlurmConfig& config) {
  return {.unit = "slurmctld",
          .files = {{drop_in("slurmctld"), "[Service]\nRuntimeDirectory=slurmctld\n"}},
          .inputs = config.restart_mark + slurm_key_mark(slurm),
          .probe = [&slurm] { ping(slurm); },
          .log_file = fs::path(kSlurmLogDirectory) / "slurmctld.log",
          .patience = Seconds(300),
          .longest_pause = Milliseconds(50)};
}

void give_new_files(Slurm& slurm, const Daemon& daemon, StepLog& log) {
  const Context& context = slurm.context();
  // A reconfigure goes to the controller in charge, so the backup restarts instead.
  if (!restart_reason(context, daemon).empty() || !slurm.is_primary())
    return restart(context, daemon, log);
  log.say("scontrol reconfigure");
  slurm.control().must({"scontrol", "reconfigure"});
  await_daemon(daemon, log);
}

void run_on_proven_files(Slurm& slurm, const Daemon& daemon, StepLog& log) {
  SlurmConfig proven{.restart_mark = slurm.context().journal.value("slurm", "proven-restart")};
  for (const fs::directory_entry& file : fs::directory_iterator(proven_directory(slurm))) {
    proven.files[file.path().filename().string()] = read_file(file.path());
  }
  install_files(files_in(slurm.installation().config_directory, proven));
  Daemon earlier = daemon;
  earlier.inputs = proven.restart_mark + slurm_key_mark(slurm);
  if (!restart_reason(slurm.context(), earlier).empty()) restart(slurm.context(), earlier, log);
}

Effect run_slurmctld(Slurm& slurm, StepLog& log) {
  const Context& context = slurm.context();
  const SlurmConfig config = config_for(slurm, stored_machines());
  const Daemon daemon = slurmctld(slurm, config);
  const std::string proven = context.journal.value("slurm", "proven");
  if (restart_reason(context, daemon).empty() && proven == mark_of(config) && !is_retiring(slurm)) {
    return install_files(daemon.files) ? Effect::kChanged : Effect::kUnchanged;
  }
  // On the shared state, so that one of a pair is always up.
  const FileLock turn(handout_directory() / "controller.lock", [&] {
    log.waiting()("waiting for the other controller to finish its change");
  });
  refuse_foreign_state(context.node.cluster);
  prepare_state_directory();
  if (const Strings leaving = nodes_dropped_by(slurm, config); !leaving.empty()) {
    run_on_proven_files(slurm, daemon, log);
    retire_nodes(slurm, leaving, log);
    install_files(files_in(slurm.installation().config_directory, config));
  }
  try {
    give_new_files(slurm, daemon, log);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    if (proven.empty() || proven == mark_of(config)) throw;
    log.say("putting the earlier configuration back");
    run_on_proven_files(slurm, daemon, log);
    throw Error("{}; the earlier configuration is in force again", error.what());
  }
  if (is_retiring(slurm)) retire_nodes(slurm, {}, log);
  if (slurm.is_primary()) {
    if (!has_own_programs(slurm.controller())) mark_absent_nodes_down(slurm);
    // slurmctld saves what it knows of accounting only as it stops. Without that, a backup whose
    // slurmdbd is not yet serving cannot take over.
    if (slurm.controller().is_pair() && !fs::exists(started_marker()))
      restart(context, daemon, log);
    install_files({{started_marker(), "", {0600}}});
  }
  if (!config.files.contains("job_submit.lua"))
    fs::remove(proven_directory(slurm) / "job_submit.lua");
  install_files(files_in(proven_directory(slurm), config));
  context.journal.stage("slurm", "proven-restart", {config.restart_mark});
  context.journal.set("slurm", "proven", {mark_of(config)});
  return Effect::kChanged;
}

}  // namespace

Step config_step(Slurm& slurm) {
  struct Wanted {
    SlurmConfig config;
    SystemFiles files;
  };
  const auto wanted = std::make_shared<Wanted>();
  const auto check = [&slurm, wanted] {
    const Machines machines = Machines::look_up(slurm.context(), stored_machines());
    wanted->config = config_for(slurm, machines);
    wanted->files = files_in(slurm.installation().config_directory, wanted->config);
    // Files that drop nodes must wait for those nodes' jobs, which only slurmctld's step can ask
    // about.
    const bool must_wait =
        slurm.context().options.changes_node() && !nodes_dropped_by(slurm, wanted->config).empty();
    if (must_wait) wanted->files.clear();
    wanted->files.push_back({machines_path(), machines.text(), {0600}});
    if (must_wait) return std::string("it drops nodes");
    const std::string stale = stale_reason(wanted->files);
    return stale.empty() && !fs::exists(jwt_key_path()) ? "there is no JWT key" : stale;
  };
  const auto action = [wanted](StepLog& /*log*/) {
    const Account owner = find_account("slurm");
    give_to_slurm(kSlurmLogDirectory);
    create_once(jwt_key_path(), random_bytes(32), {0600, owner.user, owner.group});
    check_with_slurm(wanted->config);
    install_files(wanted->files);
    return Effect::kChanged;
  };
  return {"slurm:config", check, action, [wanted] { return preview_files(wanted->files); }};
}

Step primary_step(Slurm& slurm) {
  const auto action = [&slurm](StepLog& log) {
    retry({Clock::now() + kControllerPatience, Seconds(1), log.waiting()}, [&] {
      if (fs::exists(started_marker())) return;
      throw TransientError("waiting for the primary, {}, to start the cluster for the first time",
                           slurm.hosts().front().name);
    });
    return Effect::kUnchanged;
  };
  return {"slurm:primary",
          [] { return fs::exists(started_marker()) ? "" : "the cluster has never started"; },
          action};
}

Step slurmctld_step(Slurm& slurm) {
  const auto check = [&slurm]() -> std::string {
    const Context& context = slurm.context();
    const Machines machines = stored_machines();
    const SlurmConfig config = config_for(
        slurm, context.options.changes_node() ? machines : Machines::look_up(context, machines));
    const Daemon daemon = slurmctld(slurm, config);
    if (const std::string reason = restart_reason(context, daemon); !reason.empty())
      return "start or restart: " + reason;
    if (context.journal.value("slurm", "proven") == mark_of(config)) {
      return is_retiring(slurm) ? "the nodes that were to leave stay" : stale_reason(daemon.files);
    }
    return slurm.is_primary() ? "reconfigure: its files changed" : "restart: its files changed";
  };
  return {"slurm:slurmctld", check, [&slurm](StepLog& log) { return run_slurmctld(slurm, log); }};
}

}  // namespace slurmboot
