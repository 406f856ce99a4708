#include "manifest/validate.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "manifest/audience.h"

namespace slurmboot {
namespace {

bool is_plain_path(const std::string& path) {
  return !has_control_character(path) && path.size() < 4000 && path != "/" &&
         !std::ranges::contains(split(path, "/"), "..");
}

void validate_runner(const Runner& runner, Diagnostics& diagnostics) {
  const auto refuse = [&](const char* key, const std::string& message, const char* remedy) {
    diagnostics.error(runner.origin.at(key), message, remedy);
  };
  if (has_control_character(runner.name) || runner.name.starts_with("mount:") ||
      runner.name.starts_with("unmount:") || runner.name.starts_with("slurm:") ||
      runner.name.starts_with("agent:")) {
    refuse("name", "this name is reserved, or holds a control character", "choose another");
  }
  if (runner.destination.empty()) {
    refuse("destination", "a data runner needs a destination", "add the path it goes to");
  } else if (!is_plain_path(runner.destination) || runner.destination.starts_with('~')) {
    refuse("destination", "the destination must be a plain path below /",
           "write it out, without .., ~ or control characters");
  }
  if (runner.reboot && runner.policy() == RunPolicy::kEveryBoot) {
    refuse("run", "a runner that reboots on every boot would never let the node come up",
           "use run: on_change or once");
  }
  if (runner.type == RunnerType::kData && !runner.args.empty()) {
    refuse("args", "a data runner is not run, so it takes no args",
           "remove them, or use type: shell");
  }
  if (runner.type != RunnerType::kData && (runner.mode || !(runner.owner + runner.group).empty())) {
    refuse("type", "mode, owner and group are for data runners; scripts run as root",
           "remove them");
  }
  if (runner.reboot && runner.phase == Phase::kOnPreemption)
    refuse("reboot", "a VM that is preempted cannot reboot", "remove it");
  for (const SecretUse& use : runner.secrets) {
    const bool is_variable =
        use.variable.empty() || matches(use.variable, "[A-Za-z_][A-Za-z0-9_]*");
    const bool is_file = use.file.empty() || (use.file.starts_with('/') && is_plain_path(use.file));
    if (runner.type == RunnerType::kData) {
      refuse("secrets", "a data runner is not run, so it gets no secrets", "use type: shell");
    } else if (!is_secret_name(use.secret) || !is_variable || !is_file ||
               (use.variable + use.file).empty()) {
      refuse("secrets", "each entry needs a secret's name, and a variable or an absolute file",
             "write it like {secret: licence, variable: LICENCE}");
    }
  }
  if (join(runner.args, "").contains('\0')) {
    refuse("args", "an argument holds a NUL character", "remove it");
  }
}

void validate_mount(const Mount& mount, const Cluster& cluster, Diagnostics& diagnostics) {
  const auto refuse = [&](const char* key, const std::string& message, const char* remedy) {
    diagnostics.error(mount.origin.at(key), message, remedy);
  };
  const Strings types{"nfs", "nfs4", "lustre", "gcsfuse"};
  if (!find_name(mount.fs_type, types)) {
    diagnostics.error(mount.origin.at("fs_type"), "unknown fs_type", suggest(mount.fs_type, types));
  }
  if (!mount.local_mount.starts_with('/') || !is_plain_path(mount.local_mount)) {
    refuse("local_mount", "local_mount must be an absolute path below /", "write it like /home");
  }
  if (!mount.mount_options.empty() && !is_word(mount.mount_options, "_-=,.:/@+\"")) {
    refuse("mount_options", "mount_options holds a space or a character that fstab cannot take",
           "write it like _netdev,hard");
  }
  if (mount.fs_type == "gcsfuse") {
    if (!is_word(mount.remote_mount, "._-") || mount.remote_mount.starts_with('-')) {
      refuse("remote_mount", "for gcsfuse, remote_mount is a bucket's name",
             "to mount one folder, add only_dir=PATH to mount_options");
    }
    return;
  }
  if (!mount.remote_mount.starts_with('/') || has_control_character(mount.remote_mount)) {
    refuse("remote_mount", "remote_mount must be an absolute path", "write it like /share");
  }
  if (!mount.on_controller()) {
    if (!is_word(mount.server_ip, "._-:@,[]") || mount.server_ip.starts_with('-')) {
      refuse("server_ip", "server_ip must be an address or a host name",
             "give the server's, or $controller");
    }
  } else if (!cluster.controller || cluster.controller->is_pair()) {
    refuse("server_ip", "$controller needs a bundle with exactly one controller",
           "give the address of a file server");
  } else if (!mount.fs_type.starts_with("nfs") || !is_plain_path(mount.remote_mount)) {
    refuse("server_ip", "the controller exports only NFS, and only directories below /",
           "use fs_type: nfs and a path like /data");
  }
}

void validate_mounts(const std::vector<Mount>& mounts, const Cluster& cluster,
                     Diagnostics& diagnostics) {
  std::set<std::string> places;
  for (const Mount& mount : mounts) {
    validate_mount(mount, cluster, diagnostics);
    if (!places.insert(mount.local_mount).second && mount.origin.position.line > 0) {
      diagnostics.warn(mount.origin.at("local_mount"),
                       mount.local_mount + " is listed twice, and only this entry counts",
                       "keep one");
    }
  }
}

/// What shows only when one node's runners and mounts are taken together.
void validate_audience(const Cluster& cluster, const Audience& audience, Diagnostics& diagnostics) {
  std::set<std::string_view> names;
  // Few runners need them, and finding them takes a pass over all partitions.
  std::optional<std::vector<Mount>> mounts;
  for (const Runner* runner : runners_for(cluster, audience)) {
    if (!names.insert(runner->name).second) {
      diagnostics.error(runner->origin.at("name"),
                        "two runners of one node are named " + runner->name, "rename one");
    }
    if (runner->secrets.empty() && runner->phase != Phase::kBeforeMounts) continue;
    if (!mounts) mounts = mounts_for(cluster, audience);
    for (const SecretUse& use : runner->secrets) {
      const auto holds_it = [&](const Mount& mount) {
        return is_within(use.file, mount.local_mount);
      };
      if (use.file.empty() || std::ranges::none_of(*mounts, holds_it)) continue;
      diagnostics.error(runner->origin.at("secrets"),
                        "this secret's file would lie on a share, where other machines can read it",
                        "put it below /run or /etc");
    }
    if (runner->phase != Phase::kBeforeMounts) continue;
    for (const Mount& mount : *mounts) {
      const bool local = mount.on_controller() && audience.role == Role::kController;
      if (local || !is_within(runner->destination, mount.local_mount)) continue;
      diagnostics.error(runner->origin.at("destination"),
                        fmt::format("the mount on {} would hide this file", mount.local_mount),
                        "use phase: before_slurm");
    }
  }
}

void warn_of_long_timeouts(const Cluster& cluster, const Partition& partition,
                           Diagnostics& diagnostics) {
  for (const std::string& nodeset : partition.nodesets()) {
    double total = 0;
    for (const Runner* runner : runners_for(cluster, {Role::kCompute, nodeset})) {
      if (runner->phase >= Phase::kAfterSlurm) continue;
      total += runner->timeout.value_or(0) * (1.0 + runner->retries);
    }
    if (total <= partition.resume_limit()) continue;
    diagnostics.warn(
        partition.origin.at("resume_timeout"),
        fmt::format("the timeouts of nodeset {} add up to {:.0f} s, but Slurm gives up on "
                    "a booting node after {} s",
                    nodeset, total, partition.resume_limit()),
        "raise resume_timeout");
  }
}

}  // namespace

bool is_secret_name(std::string_view text) {
  return matches(text,
                 "(projects/[a-z0-9.:-]+/secrets/)?[A-Za-z0-9_-]+(/versions/[A-Za-z0-9_-]+)?");
}

void validate(const Cluster& cluster, Diagnostics& diagnostics) {
  for (const Audience& audience : audiences_of(cluster)) {
    const Scope& scope = *own_scope(cluster, audience);
    for (const Runner& runner : scope.runners) validate_runner(runner, diagnostics);
    validate_mounts(scope.network_storage, cluster, diagnostics);
    validate_audience(cluster, audience, diagnostics);
  }
  for (const Partition& partition : cluster.partitions) {
    validate_mounts(partition.network_storage, cluster, diagnostics);
    warn_of_long_timeouts(cluster, partition, diagnostics);
  }
  validate_slurm(cluster, diagnostics);
}

}  // namespace slurmboot
