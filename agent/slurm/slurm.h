#pragma once

#include "agent/slurm/control.h"
#include "agent/slurm/installation.h"
#include "agent/storage/mounts.h"

namespace slurmboot {

/// How long a node waits for its controller, which may have runners of its own to get through.
inline constexpr Seconds kControllerPatience{3600};

/// This node's part in the Slurm cluster, and what its steps share.
class Slurm {
 public:
  /// Throws InputError for a controller that the cluster does not list.
  explicit Slurm(const Context& context);

  std::vector<WantedMount> mounts() const;
  void add_before_mounts(Plan& plan);
  void add_daemons(Plan& plan);

  const Context& context() const { return context_; }
  const Controller& controller() const { return *context_.cluster().controller; }
  const std::vector<ControllerHost>& hosts() const { return hosts_; }
  bool is_primary() const { return context_.node.name == hosts_.front().name; }

  /// Found when first needed, since a runner may install Slurm.
  const Installation& installation();

  /// "HOST:PORT" of each controller, for --conf-server.
  std::string conf_server() const;

  Control control() const;

 private:
  const Context& context_;
  std::vector<ControllerHost> hosts_;
  std::optional<Installation> installation_;
};

}  // namespace slurmboot
