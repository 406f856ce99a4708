#pragma once

#include <array>
#include <map>
#include <optional>

#include "manifest/diagnostics.h"
#include "manifest/payload.h"

/// What a cluster file says, as plain values. docs/cluster-file.md gives the meaning of each field.
/// An `origin` is known only where the file was read; it is not part of a bundle.

namespace slurmboot {

enum class RunnerType { kShell, kAnsible, kData };
enum class RunPolicy { kEveryBoot, kOnChange, kOnce };
enum class Phase { kBeforeMounts, kBeforeSlurm, kAfterSlurm, kOnPreemption };
enum class Role { kNone, kController, kLogin, kCompute };

/// How users spell each value, in the enumeration's order.
Strings names_of(RunnerType);
Strings names_of(RunPolicy);
Strings names_of(Phase);
Strings names_of(Role);

template <typename Enum>
std::string name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

/// The index of `word` among `names`, whatever its letter case and its choice of - or _.
std::optional<size_t> find_name(std::string_view word, const Strings& names);

template <typename Enum>
std::optional<Enum> from_name(std::string_view word) {
  const auto index = find_name(word, names_of(Enum{}));
  return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

/// What `bundle` packs for a runner.
struct RunnerInput {
  std::string source;
  std::optional<std::string> content;
  /// Files and directories that travel beside a script or playbook.
  Strings with;
  /// The name to use if the runner has nothing else to be named after.
  std::string fallback_name;
};

/// A Secret Manager secret that a runner gets: in a variable, in a file, or both.
struct SecretUse {
  std::string secret;
  std::string variable;
  std::string file;
};

struct Runner {
  std::string name;
  RunnerType type = RunnerType::kShell;
  /// Absolute, or relative to the runners' working directory.
  std::string destination;
  /// Where the payload is a directory, the script or playbook within it.
  std::string program;
  Strings args;
  /// As written; see `policy`.
  std::optional<RunPolicy> run;
  Phase phase = Phase::kBeforeSlurm;
  /// As written; see `time_limit`.
  std::optional<int> timeout;
  int retries = 0;
  bool optional = false;
  bool reboot = false;
  std::optional<int> mode;
  std::string owner;
  std::string group;
  std::vector<SecretUse> secrets;
  Payload payload;
  RunnerInput input;
  Origin origin;

  RunPolicy policy() const {
    return run.value_or(reboot ? RunPolicy::kOnChange : RunPolicy::kEveryBoot);
  }
  int time_limit() const { return timeout.value_or(3600); }
};

inline constexpr const char* kOnController = "$controller";

struct Mount {
  std::string server_ip;
  std::string remote_mount;
  std::string local_mount;
  std::string fs_type = "nfs";
  std::string mount_options;
  bool optional = false;
  std::optional<int> timeout;
  Origin origin;

  bool on_controller() const { return server_ip == kOnController; }
};

/// What one kind of node gets.
struct Scope {
  std::vector<Mount> network_storage;
  std::vector<Runner> runners;
};

/// Slurm settings by name. An empty value removes the one that would be generated.
using Settings = std::map<std::string, std::optional<std::string>>;

/// Slurm ignores the case of the names of its settings.
bool is_same_setting(std::string_view one, std::string_view other);
/// The value of `name`, whatever its letter case.
std::optional<std::string> find_setting(const Settings& settings, std::string_view name);

struct Tpu {
  std::string node_type;
  std::string tf_version = "2.14.0";
  std::string docker_image;
  /// VMs in one slice; zero to derive it from `node_type`.
  int hosts = 0;
  std::string runtime_version;
  bool preemptible = false;
  bool preserve_tpu = false;
  bool reserved = false;
  std::string service_account;
  std::string subnetwork;
  bool enable_public_ip = false;
  Strings data_disks;

  /// Zero if the type is one that we do not know.
  int hosts_per_slice() const;
};

struct Nodeset {
  std::string name;
  int node_count_static = 0;
  int node_count_dynamic_max = 0;
  std::string instance_template;
  std::string machine_type;
  std::string zone;
  int threads_per_core = 0;
  Settings node_conf;
  int gpu_count = 0;
  std::string gpu_type;
  std::optional<Tpu> tpu;
  /// Set for a dynamic nodeset, whose nodes register themselves.
  std::string feature;
  /// Whether the controller creates and deletes its VMs. The fields below are about that.
  bool elastic = false;
  Strings zones;
  std::string zone_target_shape = "ANY_SINGLE_ZONE";
  bool enable_spot_vm = false;
  std::string reservation_name;
  bool enable_placement = false;
  /// A JSON object.
  std::string instance_properties = "{}";
  bool keep_failed_vm = false;
  Scope scope;
  Origin origin;

  int node_count() const { return node_count_static + node_count_dynamic_max; }
  bool fills_slices_of(int hosts) const {
    return node_count_static % hosts == 0 && node_count_dynamic_max % hosts == 0;
  }
  /// `zone`, and then the other `zones`; if it has neither, `otherwise`.
  Strings all_zones(const std::string& otherwise) const;
};

struct Partition {
  std::string partition_name;
  bool is_default = false;
  bool enable_job_exclusive = false;
  std::vector<Mount> network_storage;
  Settings partition_conf;
  Strings partition_nodeset;
  Strings partition_nodeset_dyn;
  Strings partition_nodeset_tpu;
  int suspend_time = 300;
  std::optional<int> resume_timeout;
  std::optional<int> suspend_timeout;
  Origin origin;

  Strings nodesets() const;
  int resume_limit() const {
    return resume_timeout.value_or(partition_nodeset_tpu.empty() ? 300 : 600);
  }
  int suspend_limit() const {
    return suspend_timeout.value_or(partition_nodeset_tpu.empty() ? 120 : 240);
  }
};

struct ControllerHost {
  std::string name;
  std::string address;
};

/// A script that Slurm runs around jobs or tasks.
struct Hook {
  /// One of kHookKinds.
  std::string kind;
  std::string filename;
  std::string content;
  std::string source;
  Origin origin;
};

inline constexpr std::array kHookKinds{"prolog", "epilog", "task_prolog", "task_epilog"};
inline constexpr const char* kSlurmStateDirectory = "/var/spool/slurm";

struct Controller {
  std::vector<ControllerHost> hosts;
  Scope scope;
  /// Empty for MariaDB on the controller.
  std::string cloudsql_secret;
  /// A block device for Slurm's state; empty for none.
  std::string state_disk;
  bool enable_accounting = true;
  bool enable_default_mounts = true;
  bool enable_slurm_auth = false;
  std::string auth_key_file;
  Strings allowed_networks;
  Settings slurm_conf;
  Settings cgroup_conf;
  Settings slurmdbd_conf;
  std::vector<Hook> hooks;
  int retry_failed_after = 300;
  Origin origin;

  bool is_pair() const { return hosts.size() > 1; }
};

struct LoginGroup {
  std::string group_name;
  Scope scope;
  Origin origin;
};

struct Cluster {
  std::string name;
  bool install_ansible = true;
  /// Seconds; zero for never.
  int follow_channel = 0;
  Scope all;
  Scope compute;
  Scope login;
  std::vector<LoginGroup> login_nodes;
  /// Runners and mounts for the controller of a cluster whose Slurm is not ours.
  Scope foreign_controller;
  /// Present when the bundle owns Slurm.
  std::optional<Controller> controller;
  /// Sorted by name.
  std::vector<Nodeset> nodesets;
  std::vector<Partition> partitions;
  Origin origin;

  void sort_nodesets();
  const Nodeset* find_nodeset(std::string_view wanted) const;
  Strings nodeset_names() const;
  bool has_elastic_nodes() const;
  /// False without a controller, or with a ResumeProgram of its own.
  bool may_create_vms() const;

  struct Member {
    const Nodeset* nodeset;
    int index;
  };
  /// Who `node` is, if it is CLUSTER-NODESET-INDEX within the nodeset's count.
  std::optional<Member> find_node(const std::string& cluster, std::string_view node) const;

  /// How long Slurm waits for one of the nodeset's nodes to boot.
  int resume_limit(const Nodeset& nodeset) const;
};

/// Whether the cluster names a ResumeProgram of its own.
bool has_own_programs(const Controller& controller);

}  // namespace slurmboot
