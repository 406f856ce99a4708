#include "manifest/built_in.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/json.h"
#include "manifest/parse_scope.h"

namespace slurmboot {
namespace {

Strings local_ssd_arguments(Fields& fields) {
  std::string mountpoint;
  std::string type = "ext4";
  fields.read("mountpoint", mountpoint);
  fields.read("fs_type", type);
  mountpoint = tidy_path(mountpoint);
  if (!mountpoint.starts_with('/') || mountpoint == "/")
    fields.error("mountpoint", "mountpoint must be an absolute path below /",
                 "write it like /mnt/localssd");
  if (!find_name(type, {"ext4", "xfs"}))
    fields.error("fs_type", "unknown fs_type", "use ext4 or xfs");
  return {mountpoint, lower_case(type),
          fmt::format("{:o}", read_mode(fields, "permissions").value_or(0755))};
}

Strings docker_arguments(Fields& fields) {
  bool world_writable = false;
  fields.read("world_writable", world_writable);
  const std::string config = trim(fields.text("daemon_config").value_or(""));
  if (!config.empty() && !Json::parse(config, nullptr, false).is_object()) {
    fields.error("daemon_config", "daemon_config is not a JSON object",
                 "write it as Docker's daemon.json would be");
  }
  return {world_writable ? "0666" : "0660", config};
}

Strings ssh_arguments(Fields& fields) {
  Strings patterns;
  fields.read("patterns", patterns);
  if (patterns.empty() || !std::ranges::all_of(patterns, [](const std::string& it) {
        return is_word(it, "._-:*?!");
      })) {
    fields.error("patterns", "patterns must be host names or addresses, with * and ?",
                 "write them like [10.0.0.*, hpc-*]");
  }
  return patterns;
}

Strings proxy_arguments(Fields& fields) {
  std::string url;
  Strings direct{"169.254.169.254", "metadata.google.internal"};
  fields.read("url", url);
  fields.read("no_proxy", direct);
  const std::string exceptions = join(split(join(direct, ","), ", "), ",");
  if (!is_word(url, "._-:/[]"))
    fields.error("url",
                 "url must be the proxy's address, with no password, since a bundle holds none",
                 "write it like http://10.0.0.2:3128");
  if (!is_word(exceptions, "._-:/,*"))
    fields.error("no_proxy", "no_proxy must list host names and addresses",
                 "write it like .internal,10.0.0.0/8");
  return {url, exceptions};
}

Strings client_arguments(Fields& fields) {
  std::string type = "nfs";
  fields.read("fs_type", type);
  type = replace_all(replace_all(lower_case(type), "managed_", ""), "nfs4", "nfs");
  const Strings types{"nfs", "lustre", "gcsfuse"};
  if (!find_name(type, types)) fields.error("fs_type", "unknown fs_type", suggest(type, types));
  return {type};
}

Strings no_arguments(Fields& /*fields*/) { return {}; }

struct BuiltIn {
  const char* name;
  Strings (*arguments)(Fields&);
  Phase phase;
  RunPolicy run;
  const char* script;
};

constexpr std::array<BuiltIn, 7> kBuiltIns{{
    {
        "local_ssd_filesystem",
        local_ssd_arguments,
        Phase::kBeforeMounts,
        RunPolicy::kEveryBoot,
#include "runners/builtin/local_ssd_filesystem.sh.inc"
    },
    // On every boot, since its data may lie on the local SSDs.
    {
        "docker",
        docker_arguments,
        Phase::kBeforeSlurm,
        RunPolicy::kEveryBoot,
#include "runners/builtin/docker.sh.inc"
    },
    {
        "configure_ssh_host_patterns",
        ssh_arguments,
        Phase::kBeforeSlurm,
        RunPolicy::kOnChange,
#include "runners/builtin/configure_ssh_host_patterns.sh.inc"
    },
    {
        "http_proxy",
        proxy_arguments,
        Phase::kBeforeMounts,
        RunPolicy::kEveryBoot,
#include "runners/builtin/http_proxy.sh.inc"
    },
    {
        "set_ofi_cloud_rdma_tunables",
        no_arguments,
        Phase::kBeforeSlurm,
        RunPolicy::kOnChange,
#include "runners/builtin/set_ofi_cloud_rdma_tunables.sh.inc"
    },
    {
        "enable_gpu_network_wait_online",
        no_arguments,
        Phase::kBeforeMounts,
        RunPolicy::kEveryBoot,
#include "runners/builtin/enable_gpu_network_wait_online.sh.inc"
    },
    {
        "install_storage_client",
        client_arguments,
        Phase::kBeforeMounts,
        RunPolicy::kOnChange,
#include "runners/builtin/install_storage_client.sh.inc"
    },
}};

constexpr const char* kExternalHook =
#include "runners/builtin/external_hook.sh.inc"
    ;

}  // namespace

Strings built_in_names() {
  Strings names;
  for (const BuiltIn& built_in : kBuiltIns) names.emplace_back(built_in.name);
  return names;
}

Runner parse_built_in(const std::string& name, Fields& fields) {
  const BuiltIn& built_in = kBuiltIns.at(*find_name(name, built_in_names()));
  Runner runner{.args = built_in.arguments(fields),
                .run = built_in.run,
                .phase = built_in.phase,
                .input = {.content = built_in.script, .fallback_name = built_in.name}};
  if (built_in.arguments == client_arguments)
    runner.input.fallback_name = "install_" + runner.args[0] + "_client";
  if (runner.input.fallback_name == "enable_gpu_network_wait_online") runner.timeout = 180;
  return runner;
}

Hook external_hook(const std::string& kind) { return {kind, "z-external", kExternalHook}; }

}  // namespace slurmboot
