#pragma once

#include "cloud/google_api.h"
#include "cloud/vm.h"

namespace slurmboot {

/// Creates, lists, stops and deletes the TPU slices of one project. Thread-safe.
class Tpus {
 public:
  Tpus(GoogleApi& api, std::string project) : api_(api), project_(std::move(project)) {}

  /// The number of VMs in a slice of this type, from its topology.
  int hosts_of(const std::string& zone, const std::string& type);

  VmList list(const std::string& zone);
  bool exists(const std::string& zone, const std::string& name);

  /// Waits for the outcome, and returns the number of VMs; zero if the slice was there already.
  int create(const std::string& zone, const std::string& name, const nlohmann::json& node);
  /// Waits for the outcome.
  void start(const Vm& slice);

  /// These only begin the change. A slice that is gone already is no error.
  void stop(const Vm& slice);
  void remove(const Vm& slice);

 private:
  ApiCall call_on(const std::string& zone, const std::string& path,
                  const char* method = "GET") const;
  nlohmann::json await(nlohmann::json operation);

  GoogleApi& api_;
  std::string project_;
};

}  // namespace slurmboot
