#include "bundler/blueprint/modules.h"

#include <algorithm>

namespace slurmboot {
namespace {

/// A storage module's defaults. An empty one must be supplied.
struct Storage {
  const char* local_mount;
  const char* fs_type;
  const char* mount_options;
};

const Storage* storage_of(const Module& module) {
  static const std::map<std::string, Storage> known{
      {"filestore", {"/shared", "nfs", "defaults,_netdev"}},
      {"nfs-server", {"", "nfs", "defaults,hard,intr"}},
      {"cloud-storage-bucket", {"/mnt", "gcsfuse", "defaults,_netdev,implicit_dirs"}},
      {"managed-lustre", {"/shared", "lustre", "defaults,_netdev"}},
      {"netapp-volume", {"/shared", "nfs", "rw,hard,rsize=65536,wsize=65536,tcp"}},
      {"parallelstore", {"/parallelstore", "daos", "disable-wb-cache"}},
      {"pre-existing-network-storage", {"/mnt", "nfs", "defaults,_netdev"}}};
  static const Storage other{"", "", ""};
  if (known.contains(module.kind)) return &known.at(module.kind);
  const bool is_storage = module.source.contains("file-system/") && !module.kind.ends_with("-pool");
  return is_storage ? &other : nullptr;
}

Yaml mount_of(Blueprint& blueprint, const Module& module, const Strings& path,
              const Yaml& local_mount) {
  const Position position = module.position;
  const Storage& defaults = *storage_of(module);
  const auto at = [&](const char* field) {
    Strings below = path;
    below.emplace_back(field);
    return below;
  };
  const auto setting = [&](const char* name, const std::string& otherwise) {
    const Yaml value = blueprint.input(module, name, otherwise);
    return is_empty(value) ? nullptr : value;
  };
  const auto field = [&](const char* name, const Yaml& known) -> std::pair<std::string, Yaml> {
    const Yaml given = blueprint.supplied(at(name), position);
    return {name, given ? given : known ? known : blueprint.from_terraform(at(name), position)};
  };
  const Yaml type = module.kind == "pre-existing-network-storage" ? setting("fs_type", "nfs")
                    : *defaults.fs_type != 0 ? make_text(defaults.fs_type, position)
                                             : nullptr;
  Yaml server = type && type->text == "gcsfuse" ? make_null(position) : nullptr;
  Yaml remote;
  if (module.kind == "filestore") {
    remote = concatenated({make_text("/", position), setting("filestore_share_name", "nfsshare")},
                          position);
  } else if (module.kind == "nfs-server") {
    remote = concatenated({make_text("/exports", position), local_mount}, position);
  } else if (module.kind == "cloud-storage-bucket") {
    remote = blueprint.supplied({module.id, "gcs_bucket_name"}, position);
    if (!remote && !blueprint.supplied(at("remote_mount"), position))
      remote = blueprint.from_terraform({module.id, "gcs_bucket_name"}, position);
  } else if (module.kind == "pre-existing-network-storage" || module.kind == "managed-lustre") {
    remote = setting("remote_mount", "");
    if (!server && module.kind != "managed-lustre") server = setting("server_ip", "$controller");
  }
  return make_map({field("server_ip", server), field("remote_mount", remote),
                   field("local_mount",
                         local_mount ? local_mount : setting("local_mount", defaults.local_mount)),
                   field("fs_type", type),
                   field("mount_options", setting("mount_options", defaults.mount_options))},
                  position);
}

Yaml network_storage_of(Blueprint& blueprint, const Module& module) {
  if (module.kind != "nfs-server")
    return mount_of(blueprint, module, {module.id, "network_storage"}, nullptr);
  std::vector<Yaml> mounts;
  for (const Yaml& place : flattened(blueprint.input(module, "local_mounts", "/data"))) {
    mounts.push_back(mount_of(
        blueprint, module, {module.id, "network_storage", std::to_string(mounts.size())}, place));
  }
  return make_list(std::move(mounts), module.position);
}

Yaml database_of(Blueprint& blueprint, const Module& module, Position position) {
  Entries entries{{"password", make_mistake(position,
                                            "this would put the Cloud SQL password into the "
                                            "bundle, which every user of a node can read",
                                            "have the runner read the secret instead")}};
  for (const char* key : {"server_ip", "user", "db_name"})
    entries.emplace_back(key, blueprint.from_terraform({module.id, "cloudsql", key}, position));
  return make_map(entries, position);
}

}  // namespace

bool has_output(const Module& module, const std::string& name) {
  const std::string& kind = module.kind;
  if (name == "network_storage") return storage_of(module) != nullptr;
  if (name.ends_with("startup_script") && name != "login_startup_script") {
    const bool builds_software = kind.starts_with("spack-") || kind.starts_with("ramble-");
    return kind == "startup-script" || (builds_software && name != "compute_startup_script");
  }
  if (name == "nodeset" || name == "nodeset_tpu")
    return kind == "partition" || kind == replace_all(name, "_", "-");
  if (name == "nodeset_dyn") return kind == "partition" || kind == "nodeset-dynamic";
  if (name == "subnetwork_self_link")
    return kind == "vpc" || kind == "pre-existing-vpc" || kind == "pre-existing-subnetwork";
  return (name == "partitions" && kind == "partition") ||
         (name == "login_nodes" && kind == "login") ||
         (name == "cloudsql" && kind == "slurm-cloudsql-federation") ||
         (name == "service_account_email" && kind == "service-account");
}

bool is_understood(const Module& module) {
  return storage_of(module) != nullptr || has_output(module, "startup_script") ||
         module.source.contains("slurm-gcp-v6-") ||
         matches("/" + module.source,
                 ".*/(network|project|iam|monitoring|database|security|file-system|packer)/.*") ||
         matches(
             module.kind,
             ".*vpc|service-account|resource-policy|wait-for-startup|nodeset.*|partition|login");
}

Yaml known_output(Blueprint& blueprint, const Module& module, const Strings& path,
                  Position position) {
  const std::string rest = join({path.begin() + 1, path.end()}, ".");
  if (rest == "network_storage" && storage_of(module) != nullptr)
    return network_storage_of(blueprint, module);
  if (rest == "cloudsql") return database_of(blueprint, module, position);
  if (module.kind == "partition" && rest == "partitions.0.partition_name")
    return blueprint.input(module, "partition_name");
  if ((module.kind == "controller" && rest == "slurm_cluster_name") ||
      (module.kind.starts_with("nodeset") && path.back() == "nodeset_name")) {
    return name_of_module(blueprint, module);
  }
  return nullptr;
}

bool is_taken_apart(const Module& module, const Strings& path) {
  if (path.size() != 2) return false;
  if (storage_of(module) != nullptr)
    return path[1].ends_with("_runner") || path[1] == "install_nfs_client";
  return has_output(module, path[1]) &&
         matches(module.kind, "startup-script|nodeset.*|partition|login");
}

Yaml name_of_module(Blueprint& blueprint, const Module& module) {
  const bool is_cluster = module.kind == "controller";
  if (Yaml given = is_cluster ? blueprint.input(module, "slurm_cluster_name") : nullptr;
      !is_empty(given))
    return given;
  Yaml written =
      is_cluster
          ? blueprint.input(module, "deployment_name")
          : blueprint.input(module, module.kind == "login" ? "name_prefix" : "name", module.id);
  if (!written) written = blueprint.variable("deployment_name", module.position);
  if (as_unknown(written)) return written;
  std::string name = is_cluster ? lower_case(written->text) : written->text;
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  if (is_cluster) name.erase(0, name.find_first_not_of("0123456789"));
  return make_text(name.substr(0, is_cluster ? 10 : 14), written->position);
}

}  // namespace slurmboot
