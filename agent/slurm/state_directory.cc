#include "agent/slurm/state_directory.h"

#include <fcntl.h>

#include "agent/slurm/handout.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/accounts.h"

namespace slurmboot {
namespace {

/// How much of each end of a disk must be zero. Every format keeps something there.
constexpr uint64_t kBlankBytes = 16 << 20;

bool holds_state() {
  const fs::path directory = kSlurmStateDirectory;
  return fs::exists(directory / "clustername") || fs::exists(directory / "job_state");
}

std::string file_system_on(const std::string& device) {
  const ExitStatus status =
      run({.argv = {"blkid", "--probe", "--output", "value", "--match-tag", "TYPE", device}});
  return status.ok() ? trim(status.output) : "";
}

bool is_blank(const std::string& device) {
  constexpr int kNothingFound = 2;
  const ExitStatus probe = run({.argv = {"blkid", "--probe", device}});
  if (probe.kind != ExitStatus::Kind::kExited || probe.code != kNothingFound) return false;
  const UniqueFd fd = open_file(device, O_RDONLY);
  const auto size = static_cast<uint64_t>(std::max<off_t>(0, ::lseek(fd.get(), 0, SEEK_END)));
  if (size < 2 * kBlankBytes) return false;
  for (const uint64_t start : {uint64_t{0}, size - kBlankBytes}) {
    if (read_at(fd, start, kBlankBytes, device).find_first_not_of('\0') != std::string::npos)
      return false;
  }
  return true;
}

}  // namespace

void give_to_slurm(const fs::path& directory) {
  struct stat present = {.st_mode = 0755};
  ::stat(directory.c_str(), &present);
  ensure_directory(directory, {present.st_mode & 07777, find_user("slurm")});
}

void prepare_state_directory() {
  give_to_slurm(kSlurmStateDirectory);
  ensure_directory(handout_directory(), {0700, 0, 0});
}

void guard_state_mount(const FstabEntry& entry) {
  if (!is_within(kSlurmStateDirectory, entry.target) || !holds_state()) return;
  throw Error(
      "{0} holds Slurm's state, and mounting {1} over it would start slurmctld with an empty "
      "queue; "
      "to move it: systemctl stop slurmctld; mount {1} on /mnt; mv {0}/* /mnt/; umount /mnt; agent",
      kSlurmStateDirectory, entry.source);
}

void guard_state_unmount(const FstabEntry& old, const std::string& next_source) {
  if (!is_within(kSlurmStateDirectory, old.target)) return;
  if (next_source != old.source && holds_state()) {
    throw Error(
        "{1} holds Slurm's state, and without it slurmctld would start with an empty queue; to "
        "move it: "
        "systemctl stop slurmctld on each controller; copy {0} to its new place with cp -a; umount "
        "{0}; agent",
        kSlurmStateDirectory, old.source);
  }
  if (unit_is_active("slurmctld"))
    throw Deferred("slurmctld is using {}; stop it and run `agent`, or reboot", old.target);
}

Step state_disk_step(const std::string& device) {
  const auto check = [device] {
    return fs::exists(device) && !file_system_on(device).empty() ? "" : "it has no file system";
  };
  const auto action = [device](StepLog& log) {
    retry({Clock::now() + Seconds(120), Seconds(1), log.waiting()}, [&] {
      if (!fs::exists(device))
        throw TransientError("waiting for the state disk {} to be attached", device);
    });
    if (!file_system_on(device).empty()) return Effect::kUnchanged;
    if (!is_blank(device)) {
      throw Error(
          "{} has no file system, but is not blank either, so it is left alone; if nothing on it "
          "is needed, run mkfs.ext4 on it yourself",
          device);
    }
    run_checked({.argv = {"mkfs.ext4", "-q", "-m", "0", "-L", "slurm-state", device},
                 .timeout = Seconds(600)});
    return Effect::kChanged;
  };
  return {"slurm:state-disk", check, action};
}

void refuse_foreign_state(const std::string& cluster) {
  // NAME, or from 24.11 NAME|ID. slurmctld itself compares the id with the database's.
  const Strings saved = split(
      read_file_if_present(fs::path(kSlurmStateDirectory) / "clustername").value_or(""), "|\n");
  if (saved.empty() || saved[0] == cluster) return;
  throw Error(
      "the state in {0} is of cluster {1}, but this is cluster {2}; set name: {1} to carry on with "
      "it, or move that directory's files away to start afresh",
      kSlurmStateDirectory, saved[0], cluster);
}

}  // namespace slurmboot
