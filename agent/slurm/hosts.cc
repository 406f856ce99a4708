#include "agent/slurm/hosts.h"

#include <algorithm>

#include "base/error.h"

namespace slurmboot {

std::string implied_address(const Context& context) {
  const Instance& instance = context.node.instance;
  if (context.role() != Role::kController) {
    std::string told = instance.attribute(kControllerAttribute);
    if (told.empty() || is_word(told, ".-")) return told;
    throw InputError("the metadata attribute {} is not an address; write it like 10.0.0.2",
                     kControllerAttribute);
  }
  const auto is_distant = [&](const Nodeset& nodeset) {
    return nodeset.elastic &&
           (nodeset.tpu || nodeset.all_zones(instance.zone) != Strings{instance.zone});
  };
  return std::ranges::any_of(context.cluster().nodesets, is_distant) ? instance.address : "";
}

std::vector<ControllerHost> controller_hosts(const Controller& controller,
                                             const std::string& cluster,
                                             const std::string& address) {
  std::vector<ControllerHost> hosts = controller.hosts;
  if (hosts.empty()) hosts.push_back({cluster + "-controller"});
  if (hosts.size() == 1 && hosts[0].address.empty()) hosts[0].address = address;
  return hosts;
}

std::string slurmctld_port(const Controller& controller) {
  const std::string ports = find_setting(controller.slurm_conf, "SlurmctldPort").value_or("6817");
  return ports.substr(0, ports.find('-'));
}

}  // namespace slurmboot
