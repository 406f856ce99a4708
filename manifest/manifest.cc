#include "manifest/manifest.h"

#include "base/error.h"
#include "base/json.h"
#include "base/sha256.h"
#include "manifest/validate.h"

namespace slurmboot {

#define SLURMBOOT_JSON_ENUM(Enum)                                                         \
  void to_json(Json& out, Enum value) { out = name_of(value); }                           \
  void from_json(const Json& in, std::type_identity_t<Enum>& value) {                     \
    const auto known = from_name<Enum>(in.get<std::string>());                            \
    if (!known) throw Error("the bundle's manifest has the unknown value {}", in.dump()); \
    value = *known;                                                                       \
  }

SLURMBOOT_JSON_ENUM(RunnerType)
SLURMBOOT_JSON_ENUM(RunPolicy)
SLURMBOOT_JSON_ENUM(Phase)

// An array, since a large bundle has tens of thousands.
void to_json(Json& out, const Chunk& chunk) {
  out = Json::array({chunk.sha256, chunk.offset, chunk.size, chunk.plain_size});
}

void from_json(const Json& in, Chunk& chunk) {
  chunk = {in.at(0), in.at(1), in.at(2), in.at(3)};
  if (!is_sha256(chunk.sha256) || chunk.size == 0 || chunk.size > 2 * kChunkBytes ||
      chunk.plain_size > kChunkBytes || chunk.offset > 2 * kMaxBundleBytes) {
    throw Error("the bundle's manifest lists an impossible chunk");
  }
}

// A field that an earlier format lacks takes its default, which must keep that format's meaning.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Payload, digest, listing, content, files, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SecretUse, secret, variable, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Runner, name, type, destination, program, args, run,
                                                phase, timeout, retries, optional, reboot, mode,
                                                owner, group, secrets, payload)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Mount, server_ip, remote_mount, local_mount, fs_type,
                                   mount_options, optional, timeout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scope, network_storage, runners)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tpu, node_type, tf_version, docker_image, hosts,
                                                runtime_version, preemptible, preserve_tpu,
                                                reserved, service_account, subnetwork,
                                                enable_public_ip, data_disks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Nodeset, name, node_count_static,
                                                node_count_dynamic_max, instance_template,
                                                machine_type, zone, threads_per_core, node_conf,
                                                gpu_count, gpu_type, tpu, feature, scope, elastic,
                                                zones, zone_target_shape, enable_spot_vm,
                                                reservation_name, enable_placement,
                                                instance_properties, keep_failed_vm)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Partition, partition_name, is_default, enable_job_exclusive,
                                   network_storage, partition_conf, partition_nodeset,
                                   partition_nodeset_dyn, partition_nodeset_tpu, suspend_time,
                                   resume_timeout, suspend_timeout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ControllerHost, name, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hook, kind, filename, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Controller, hosts, scope, cloudsql_secret,
                                                state_disk, enable_accounting,
                                                enable_default_mounts, enable_slurm_auth,
                                                auth_key_file, allowed_networks, slurm_conf,
                                                cgroup_conf, hooks, retry_failed_after,
                                                slurmdbd_conf)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoginGroup, group_name, scope)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Cluster, name, install_ansible, follow_channel, all,
                                                compute, login, login_nodes, foreign_controller,
                                                controller, nodesets, partitions)

Json json_of(const Cluster& cluster) { return cluster; }
Json json_of(const Runner& runner) { return runner; }
Json json_of(const Mount& mount) { return mount; }

Manifest Manifest::of(Cluster cluster) {
  Manifest manifest{.cluster = std::move(cluster)};
  try {
    manifest.text = fmt::format("{{\"format\":{},\"cluster\":{}}}\n", kManifestFormat,
                                json_of(manifest.cluster).dump());
  } catch (const Json::type_error&) {
    throw InputError(
        "a name, path, argument or Slurm script is not UTF-8; save or type it as UTF-8");
  }
  if (manifest.text.size() > kMaxManifestBytes) {
    throw InputError("the cluster's description is over {}; split it into several bundles",
                     format_size(kMaxManifestBytes));
  }
  manifest.digest = sha256(manifest.text);
  return manifest;
}

Manifest Manifest::parse(std::string text) {
  Manifest manifest{.digest = sha256(text)};
  manifest.text = std::move(text);
  try {
    const Json document = Json::parse(manifest.text);
    if (const int format = document.at("format"); format > kManifestFormat) {
      throw NewerFormat(
          "the bundle has format {}, and this program reads up to {}; use a newer slurmboot",
          format, kManifestFormat);
    }
    document.at("cluster").get_to(manifest.cluster).sort_nodesets();
  } catch (const Json::exception& error) {
    throw Error("the bundle's manifest is damaged: {}", error.what());
  }
  Diagnostics diagnostics;
  validate(manifest.cluster, diagnostics);
  if (!diagnostics.errors().empty()) {
    throw Error("the bundle is not valid: {}", diagnostics.errors().front().text());
  }
  return manifest;
}

std::string fingerprint_of(const Runner& runner) {
  Json recipe = Json::array({runner.type, runner.payload.digest, runner.destination, runner.program,
                             runner.args, runner.mode, runner.owner, runner.group, runner.reboot});
  if (!runner.secrets.empty()) recipe.push_back(runner.secrets);
  // Such a runner is recorded as done without having run.
  if (runner.phase == Phase::kOnPreemption) recipe.push_back(runner.phase);
  return sha256(to_text(recipe));
}

}  // namespace slurmboot
