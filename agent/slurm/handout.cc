#include "agent/slurm/handout.h"

#include "agent/slurm/hosts.h"
#include "agent/step_log.h"

namespace slurmboot {

fs::path handout_directory() { return fs::path(kSlurmStateDirectory) / "slurmboot"; }

void visit_handout(const Slurm& slurm, Seconds patience, StepLog& log,
                   const std::function<void(const fs::path&)>& read) {
  // Below a directory that only root can enter: the state share also holds other users' jobs.
  const fs::path shelter = fs::path(kRunRoot) / "private";
  const fs::path place = shelter / "handout";
  ensure_directory(shelter, {0700});
  if (mounted_at(place.string())) unmount(place.string());
  ensure_directory(place, {0700});

  const auto share = state_share(slurm.context().cluster());
  const Mount source = share.value_or(Mount{kOnController, handout_directory().string()});
  FstabEntry entry = wanted_mount(source, address_of(slurm.hosts().front()), "").entry;
  entry.target = place.string();
  // Soft, so that a server which dies meanwhile cannot hang the agent; later options win.
  entry.options += ",ro,soft,timeo=50,retrans=2,nolock";
  require_mount_helper(entry.type);

  const Notify waiting = log.waiting();
  const Notify notify = [&](const std::string& why) {
    waiting("waiting for the controller: " + why);
  };
  retry({Clock::now() + patience, Seconds(3), notify}, [&] {
    try_mount(entry, Seconds(15));
    try {
      read(share ? place / handout_directory().filename() : place);
    } catch (const Error&) {
      unmount(entry.target);
      throw;
    }
    unmount(entry.target);
  });
}

}  // namespace slurmboot
