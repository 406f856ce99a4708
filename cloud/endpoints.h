#pragma once

#include <map>
#include <optional>
#include <string>

/// Where Google's services are, with the overrides from the environment. No trailing slashes.
namespace slurmboot {

/// GCE_METADATA_HOST, or the real server if this machine is a Compute Engine VM.
std::optional<std::string> metadata_endpoint();

/// STORAGE_EMULATOR_HOST, or Cloud Storage.
std::string storage_endpoint();
bool storage_is_emulated();

/// SLURMBOOT_API_ENDPOINT, or https://SERVICE.googleapis.com.
std::string api_endpoint(const std::string& service);

/// Those of the endpoint, proxy and certificate variables that are set, for a process that does not
/// inherit our environment.
std::map<std::string, std::string> network_variables();

/// Masks the passwords in the proxy variables wherever they would be logged.
void hide_proxy_passwords();

}  // namespace slurmboot
