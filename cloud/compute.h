#pragma once

#include "cloud/google_api.h"

/// What Compute Engine says of kinds of VM.
namespace slurmboot {

struct Machine {
  std::string type;
  int vcpus = 0;
  int memory_mb = 0;
  int gpus = 0;
  /// From the template; zero where it does not say.
  int threads_per_core = 0;
  int visible_cores = 0;
  /// For a type of TPU: the VMs in one slice.
  int hosts = 0;
};

struct MachineQuery {
  std::string project;
  std::string zone;
  /// Either may be empty. A machine type wins over the template's.
  std::string instance_template;
  std::string machine_type;
};

Machine read_machine(GoogleApi& api, const MachineQuery& query);

/// The resource of an instance template, given by name, path or URL, with its `selfLink`. A name
/// that ends in * stands for the newest that starts so.
nlohmann::json read_template(GoogleApi& api, const std::string& project, const std::string& name);

/// A GET of `path`, which starts at projects/.
inline ApiCall compute_read(const std::string& path) {
  return {"compute", "/compute/v1/" + path, "roles/compute.viewer"};
}

/// What follows the last slash of a resource's URL.
inline std::string last_part(const std::string& url) { return url.substr(url.rfind('/') + 1); }

}  // namespace slurmboot
