#include "agent/slurm/rest_api.h"

#include "agent/daemon.h"
#include "agent/systemd.h"
#include "base/listener.h"

namespace slurmboot {

Step slurmrestd_step(Slurm& slurm) {
  static constexpr const char* kPort = "6842";
  Step step = daemon_step(slurm.context(), "slurm:slurmrestd", [] {
    // It refuses to run as root or as the slurm user. Tokens travel in clear, hence loopback.
    const std::string settings = fmt::format(
        "[Service]\nDynamicUser=yes\nEnvironment=SLURM_JWT=daemon\nExecStart=\nExecStart={} -a "
        "rest_auth/jwt 127.0.0.1:{}\n",
        find_program("slurmrestd").value_or("").string(), kPort);
    return Daemon{.unit = "slurmrestd",
                  .files = {{drop_in("slurmrestd"), settings}},
                  .probe = [] { require_listener("127.0.0.1", kPort); },
                  .patience = Seconds(30)};
  });
  step.check = [&slurm, check = std::move(step.check)] {
    const bool can_serve = slurm.controller().enable_accounting && find_program("slurmrestd") &&
                           slurm.installation().has_jwt;
    return can_serve ? check() : "";
  };
  step.optional = true;
  return step;
}

}  // namespace slurmboot
