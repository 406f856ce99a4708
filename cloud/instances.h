#pragma once

#include "cloud/compute.h"
#include "cloud/vm.h"

namespace slurmboot {

/// Creates, lists and deletes the Compute Engine instances of one project. Thread-safe.
class Instances {
 public:
  Instances(GoogleApi& api, std::string project)
      : api_(api), root_("projects/" + std::move(project)) {}

  /// Those whose whole name matches the regular expression, in every zone.
  VmList list(const std::string& pattern);

  /// The instance's resource; null if there is none.
  nlohmann::json find(const std::string& zone, const std::string& name);

  /// Makes as many as it can of the instances that `request`, a BulkInsertInstanceResource, names
  /// in one region's `zones`, and waits for the outcome. Returns Google's error code for each that
  /// it could not make, and throws if it could make none.
  std::map<std::string, std::string> create(const Strings& zones, const nlohmann::json& request);

  /// Starts the deletion. One that is gone already is no error.
  void remove(const Vm& vm);

  /// Makes a compact placement policy for the zone's region, unless it exists.
  void ensure_placement(const std::string& zone, const std::string& name);

 private:
  nlohmann::json await(const std::string& place, nlohmann::json operation);
  std::map<std::string, std::string> failures_in(const Strings& zones,
                                                 const nlohmann::json& request,
                                                 const nlohmann::json& operation);

  GoogleApi& api_;
  std::string root_;
};

}  // namespace slurmboot
