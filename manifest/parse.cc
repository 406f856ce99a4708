#include "manifest/parse.h"

#include "base/file.h"
#include "manifest/built_in.h"
#include "manifest/parse_nodeset.h"
#include "manifest/parse_scope.h"

namespace slurmboot {
namespace {

void parse_database(Fields& parent, Controller& controller) {
  if (!parent.get("cloudsql")) return;
  Fields fields = parent.nested(parent.get("cloudsql"), "cloudsql");
  fields.read("secret", controller.cloudsql_secret);
  const char* remedy =
      "put server_ip, user, password and db_name in a Secret Manager secret, as JSON, and write "
      "cloudsql: {secret: NAME}";
  for (const char* key : {"server_ip", "user", "db_name"}) {
    if (fields.has(key) && fields.get(key) && !fields.has("password")) {
      fields.error(key, std::string(key) + " belongs in the secret", remedy);
    }
  }
  if (fields.has("password")) {
    fields.get("password");
    fields.error("password", "a bundle must hold no password: every user of a node can read it",
                 remedy);
  } else if (controller.cloudsql_secret.empty()) {
    fields.error("secret", "cloudsql names no secret", remedy);
  }
}

void parse_state_disk(Fields& parent, Controller& controller) {
  if (!parent.get("state_disk")) return;
  Fields fields = parent.nested(parent.get("state_disk"), "state_disk");
  std::string device_name;
  fields.read("device_name", device_name);
  fields.read("device", controller.state_disk);
  if (device_name.empty() == controller.state_disk.empty()) {
    fields.error("device", "state_disk needs either device_name or device",
                 "give the device name that the disk is attached under");
  } else if (!device_name.empty()) {
    controller.state_disk = "/dev/disk/by-id/google-" + device_name;
  }
}

void parse_hooks(Fields& parent, const std::string& kind, Controller& controller) {
  for (const Yaml& item : parent.list(kind + "_scripts")) {
    Fields fields = parent.nested(item, "a script of " + kind + "_scripts");
    Hook hook{.kind = kind, .origin = fields.origin()};
    fields.read("source", hook.source);
    hook.source = beside(hook.origin, hook.source);
    hook.filename = fs::path(hook.source).filename().string();
    fields.read("filename", hook.filename);
    hook.content = fields.text("content").value_or("");
    if (hook.source.empty() == hook.content.empty()) {
      fields.error("source", "a script needs either source or content", "give one of the two");
    }
    controller.hooks.push_back(std::move(hook));
  }
}

Controller parse_controller(Fields& top) {
  Fields fields = top.nested(top.get("controller"), "controller");
  Controller controller{.scope = parse_scope(fields, "controller"), .origin = fields.origin()};
  controller.origin.position = top.origin().at("controller").position;
  for (const Yaml& item : fields.list("hosts")) {
    ControllerHost& host = controller.hosts.emplace_back(ControllerHost{item->text});
    if (item->kind == YamlNode::Kind::kScalar) continue;
    Fields entry = fields.nested(item, "a controller host");
    entry.read("name", host.name);
    entry.read("address", host.address);
  }
  parse_database(fields, controller);
  parse_state_disk(fields, controller);
  fields.read("enable_accounting", controller.enable_accounting);
  fields.read("retry_failed_after", controller.retry_failed_after);

  // Cluster Toolkit sets these on its controller, slurm-gcp on the cluster; both paste in.
  const auto holder = [&](const std::string& key) -> Fields& {
    const bool on_top = top.get(key) != nullptr;
    if (fields.get(key) && on_top)
      top.error(key, key + " is set on the controller too", "keep one");
    if (on_top) controller.origin.keys[key] = top.origin().at(key).position;
    return on_top ? top : fields;
  };
  const auto read = [&](const std::string& key, auto& target) { holder(key).read(key, target); };
  read("enable_default_mounts", controller.enable_default_mounts);
  read("enable_slurm_auth", controller.enable_slurm_auth);
  read("auth_key_file", controller.auth_key_file);
  read("allowed_networks", controller.allowed_networks);
  read("slurm_conf", controller.slurm_conf);
  read("cgroup_conf", controller.cgroup_conf);
  read("slurmdbd_conf", controller.slurmdbd_conf);
  bool has_external_hooks = false;
  read("enable_external_prolog_epilog", has_external_hooks);
  if (has_external_hooks) controller.hooks = {external_hook("prolog"), external_hook("epilog")};
  for (const std::string kind : kHookKinds)
    parse_hooks(holder(kind + "_scripts"), kind, controller);
  return controller;
}

Partition parse_partition(Fields& fields) {
  Partition partition{.network_storage = parse_mounts(fields), .origin = fields.origin()};
  fields.read("partition_name", partition.partition_name);
  fields.read("default", partition.is_default);
  fields.read("enable_job_exclusive", partition.enable_job_exclusive);
  fields.read("partition_conf", partition.partition_conf);
  fields.read("partition_nodeset", partition.partition_nodeset);
  fields.read("partition_nodeset_dyn", partition.partition_nodeset_dyn);
  fields.read("partition_nodeset_tpu", partition.partition_nodeset_tpu);
  fields.read("suspend_time", partition.suspend_time, -1);
  fields.read("resume_timeout", partition.resume_timeout, 1);
  fields.read("suspend_timeout", partition.suspend_timeout, 1);
  return partition;
}

}  // namespace

Cluster parse_cluster(std::string bytes, const std::string& file, Diagnostics& diagnostics) {
  const Yaml root = read_yaml(std::move(bytes), file, RepeatedKeys::kRefuse, diagnostics);
  if (root && root->kind == YamlNode::Kind::kNull) {
    diagnostics.error({file}, "the file is empty, and nodes would drop all their files and mounts",
                      "if you mean that, write runners: []");
  }
  return parse_cluster(root, file, diagnostics);
}

Cluster parse_cluster(const Yaml& root, const std::string& file, Diagnostics& diagnostics) {
  Fields top(root, "a cluster file", file, diagnostics);
  Cluster cluster{.origin = top.origin()};
  top.read("name", cluster.name);
  top.read("install_ansible", cluster.install_ansible);
  cluster.all = {parse_mounts(top), parse_runners(top, "runners", "runners")};
  for (Runner& runner : parse_runners(top, "preemption_script", "preemption_script")) {
    cluster.all.runners.emplace_back(std::move(runner)).phase = Phase::kOnPreemption;
  }
  top.read("follow_channel", cluster.follow_channel);
  cluster.compute = {parse_mounts(top, "compute_network_storage"),
                     parse_runners(top, "compute_startup_script", "compute_startup_script")};
  Fields login = top.nested(top.get("login"), "login");
  cluster.login = parse_scope(login, "login");
  for (const Yaml& item : top.list("login_nodes")) {
    Fields fields = top.nested(item, "a login group");
    LoginGroup& group = cluster.login_nodes.emplace_back(LoginGroup{.origin = fields.origin()});
    fields.read("group_name", group.group_name);
    group.scope = parse_scope(fields, "login-" + group.group_name);
  }
  if (top.get("controller") || top.has("controller")) cluster.controller = parse_controller(top);
  for (const Yaml& item : top.list("nodesets")) {
    Fields fields = top.nested(item, "a nodeset");
    cluster.nodesets.push_back(parse_nodeset(fields, cluster.may_create_vms()));
  }
  cluster.sort_nodesets();
  for (const Yaml& item : top.list("partitions")) {
    Fields fields = top.nested(item, "a partition");
    cluster.partitions.push_back(parse_partition(fields));
  }
  return cluster;
}

}  // namespace slurmboot
