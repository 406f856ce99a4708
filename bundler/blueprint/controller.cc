#include "bundler/blueprint/controller.h"

#include <algorithm>

#include "base/file.h"
#include "bundler/blueprint/modules.h"
#include "bundler/blueprint/nodesets.h"
#include "bundler/blueprint/scripts.h"
#include "bundler/blueprint/slurm_settings.h"
#include "manifest/cluster.h"

namespace slurmboot {
namespace {

Yaml named_after(const Yaml& cluster, const std::string& suffix) {
  return concatenated({cluster, make_text(suffix, cluster->position)}, cluster->position);
}

Yaml hosts_of(Inputs& inputs, const Yaml& cluster, bool is_pair) {
  const std::vector<Yaml> addresses = flattened(inputs.get("static_ips"));
  if (!is_pair && addresses.empty()) return nullptr;
  std::vector<Yaml> hosts;
  for (const char* suffix :
       is_pair ? std::vector{"-controller-0", "-controller-1"} : std::vector{"-controller"}) {
    const Yaml address = hosts.size() < addresses.size() ? addresses[hosts.size()] : nullptr;
    hosts.push_back(inputs.map({{"name", named_after(cluster, suffix)}, {"address", address}}));
  }
  return inputs.list(hosts);
}

Yaml hooks_of(Inputs& inputs, const std::string& key) {
  std::vector<Yaml> hooks;
  for (const Yaml& hook : flattened(inputs.get(key))) {
    hooks.push_back(
        hook->kind != YamlNode::Kind::kMap
            ? hook
            : make_map({{"filename", field_of(hook, "filename")},
                        {"content", field_of(hook, "content")},
                        {"source", inputs.conversion.local_file(field_of(hook, "source"))}},
                       hook->position));
  }
  return inputs.list(hooks);
}

Yaml login_groups_of(Inputs& controller) {
  std::vector<Yaml> groups;
  for (const Module* module :
       controller.conversion.modules_in(controller.get("login_nodes"), {"login"})) {
    Inputs inputs(controller.conversion, *module);
    inputs.pass_over(kTemplateSettings);
    inputs.pass_over("name_prefix num_instances enable_login_public_ips disable_login_public_ips");
    NodeSetup setup(inputs, controller.get("login_startup_scripts_timeout"),
                    inputs.text("after_slurm"));
    setup.add_mounts(field_of(module->settings, "network_storage") ? inputs.get("network_storage")
                                                                   : nullptr);
    groups.push_back(
        inputs.map({{"group_name", name_of_module(inputs.conversion.blueprint, *module)},
                    {"network_storage", inputs.list(setup.mounts)}}));
  }
  return controller.list(groups);
}

/// `mounts` are those that only controllers get.
Yaml controller_of(Inputs& inputs, const Yaml& cluster, const std::vector<Yaml>& mounts) {
  NodeSetup setup(inputs, inputs.get("controller_startup_scripts_timeout"), nullptr);
  setup.mounts = mounts;
  setup.add_script(inputs.get("controller_startup_script"), "controller_startup_script");
  const bool is_pair = inputs.flag("enable_backup_controller", false);
  const Yaml disk = inputs.get("controller_state_disk");
  const bool has_disk = mounts.empty() && (!disk || disk->kind != YamlNode::Kind::kNull);
  const bool has_default_mounts =
      inputs.flag("enable_default_mounts", true) && !inputs.flag("disable_default_mounts", false);
  Entries entries{
      {"hosts", hosts_of(inputs, cluster, is_pair)},
      // Terraform stores the database's address and password in this secret.
      {"cloudsql", is_empty(inputs.get("cloudsql"))
                       ? nullptr
                       : inputs.map({{"secret", named_after(cluster, "-slurm-secret-cloudsql")}})},
      {"state_disk", has_disk
                         ? inputs.map({{"device_name", named_after(cluster, "-controller-save")}})
                         : nullptr},
      {"enable_default_mounts", inputs.boolean(has_default_mounts && !is_pair)},
      {"enable_slurm_auth", inputs.get("enable_slurm_auth")},
      {"enable_external_prolog_epilog", inputs.get("enable_external_prolog_epilog")}};
  std::ranges::move(convert_slurm_settings(inputs), std::back_inserter(entries));
  for (const std::string kind : kHookKinds)
    entries.emplace_back(kind + "_scripts", hooks_of(inputs, kind + "_scripts"));
  entries.insert(entries.end(), {{"network_storage", inputs.list(setup.mounts)},
                                 {"startup_script", inputs.list(setup.runners)}});
  return inputs.map(entries);
}

}  // namespace

Yaml convert_controller(Conversion& conversion, const Module& module) {
  Inputs inputs(conversion, module);
  inputs.pass_over(kTemplateSettings);
  inputs.pass_over(
      "slurm_cluster_name enable_controller_public_ips disable_controller_public_ips "
      "controller_ha_type backup_zone "
      "controller_project_id create_bucket bucket_name bucket_dir slurm_bucket_kms_key "
      "enable_cleanup_compute "
      "enable_debug_logging extra_logging_flags enable_devel endpoint_versions "
      "gcloud_path_override");
  inputs.refuse("enable_bigquery_load",
                "export from the accounting database with a timer of your own");
  for (const char* name :
       {"enable_chs_gpu_health_check_prolog", "enable_chs_gpu_health_check_epilog"}) {
    inputs.refuse(name, "add the check to prolog_scripts or epilog_scripts");
  }
  if (const Yaml domain = inputs.get("universe_domain", "googleapis.com");
      domain->text != "googleapis.com") {
    inputs.unsupported("universe_domain", domain->position,
                       "slurmboot speaks only to googleapis.com");
  }

  const Yaml cluster = name_of_module(conversion.blueprint, module);
  NodeSetup all(inputs, nullptr, nullptr);
  all.add_mounts(inputs.get("network_storage"));
  const auto for_every_node = [](const Yaml& mount) {
    const Yaml place = field_of(mount, "local_mount");
    return !place || tidy_path(place->text) != kSlurmStateDirectory;
  };
  const auto state = std::stable_partition(all.mounts.begin(), all.mounts.end(), for_every_node);

  NodeSetup compute(inputs, inputs.get("compute_startup_scripts_timeout"), nullptr);
  compute.add_script(inputs.get("compute_startup_script"), "compute_startup_script");
  // The Toolkit starts a login node's Slurm client before its scripts.
  NodeSetup login(inputs, inputs.get("login_startup_scripts_timeout"), inputs.text("after_slurm"));
  login.add_mounts(inputs.get("login_network_storage"));
  login.add_script(inputs.get("login_startup_script"), "login_startup_script");

  Entries entries{{"name", cluster},
                  {"network_storage", inputs.list({all.mounts.begin(), state})},
                  {"controller", controller_of(inputs, cluster, {state, all.mounts.end()})},
                  {"login", inputs.map({{"network_storage", inputs.list(login.mounts)},
                                        {"startup_script", inputs.list(login.runners)}})},
                  {"login_nodes", login_groups_of(inputs)},
                  {"compute_startup_script", inputs.list(compute.runners)},
                  {"compute_network_storage", inputs.list(compute.mounts)}};
  std::ranges::move(convert_partitions(inputs, cluster), std::back_inserter(entries));
  return inputs.map(entries);
}

}  // namespace slurmboot
