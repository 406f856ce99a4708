#pragma once

#include "agent/context.h"

/// How nodes reach their controllers.
namespace slurmboot {

/// In the metadata of a VM that a controller created: its `implied_address`.
inline constexpr const char* kControllerAttribute = "slurmboot-controller";

/// The address that a lone controller goes by if the cluster file gives none. It is empty, and its
/// name serves, unless some elastic nodes lie where zonal DNS does not know that name.
std::string implied_address(const Context& context);

/// The primary first. A lone one that has no address gets `address`.
std::vector<ControllerHost> controller_hosts(const Controller& controller,
                                             const std::string& cluster,
                                             const std::string& address = "");

inline const std::string& address_of(const ControllerHost& host) {
  return host.address.empty() ? host.name : host.address;
}

std::string slurmctld_port(const Controller& controller);

}  // namespace slurmboot
