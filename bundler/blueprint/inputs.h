#pragma once

#include "bundler/blueprint/blueprint.h"

namespace slurmboot {

/// What stands between a blueprint and a bundle, besides mistakes. By name, each with its remedy.
struct Obstacles {
  std::map<std::string, Diagnostic> missing;
  std::map<std::string, Diagnostic> unsupported;
};

/// What the parts of one conversion share.
struct Conversion {
  Blueprint& blueprint;
  std::string file;
  Diagnostics& diagnostics;
  Obstacles& obstacles;

  /// Reports the gaps in a value that a node needs, and says whether it has none.
  bool need(const Yaml& value);

  /// The path as seen from the working directory; unknown, and so missing, if nothing is there.
  Yaml local_file(const Yaml& path) const;

  /// The modules that the items of a list refer to, if they are of these kinds. Each comes once.
  std::vector<const Module*> modules_in(const Yaml& list, const Strings& kinds);
};

/// Reads one module's inputs. At the end of scope, every setting that has a value and that nobody
/// asked for is reported as unsupported: nothing is dropped silently.
class Inputs {
 public:
  Inputs(Conversion& shared, const Module& read) : conversion(shared), module(read) {}
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs();

  /// Null if it is not set.
  Yaml get(const std::string& name);
  Yaml get(const std::string& name, const std::string& otherwise);

  bool flag(const std::string& name, bool otherwise) { return is_true(get(name), otherwise); }
  bool is_true(const Yaml& value, bool otherwise = false);

  /// For settings that Terraform carries out, or that act on no node. `names` are words.
  void pass_over(std::string_view names);

  /// `name` is below the module's id.
  void unsupported(const std::string& name, Position position, const std::string& remedy);

  /// Reports the input if it is set to anything but false or an empty value.
  void refuse(const std::string& name, const std::string& remedy);

  Yaml text(std::string words) const { return make_text(std::move(words), module.position); }
  Yaml boolean(bool value) const { return make_plain(value ? "true" : "false", module.position); }
  Yaml list(std::vector<Yaml> items) const { return make_list(std::move(items), module.position); }
  Yaml map(const Entries& entries) const { return make_map(entries, module.position); }

  Conversion& conversion;
  const Module& module;

 private:
  std::set<std::string> asked_;
};

/// The settings of any module that describe its VMs, which Terraform puts into their template.
inline constexpr std::string_view kTemplateSettings =
    "project_id deployment_name region labels metadata tags machine_type instance_image "
    "instance_image_custom "
    "disk_type disk_size_gb disk_labels disk_auto_delete disk_resource_manager_tags "
    "disk_encryption_key "
    "disk_encryption_key_service_account additional_disks additional_networks access_config "
    "bandwidth_tier "
    "can_ip_forward enable_confidential_vm confidential_instance_type enable_shielded_vm "
    "shielded_instance_config enable_oslogin "
    "enable_public_ips disable_public_ips min_cpu_platform on_host_maintenance preemptible "
    "spot_instance_config "
    "service_account service_account_email service_account_scopes subnetwork_self_link "
    "network_self_link "
    "allow_automatic_updates resource_manager_tags advanced_machine_features enable_smt "
    "disable_smt "
    "guest_accelerator instance_template zone static_ips";

}  // namespace slurmboot
