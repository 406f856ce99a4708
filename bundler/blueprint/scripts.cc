#include "bundler/blueprint/scripts.h"

#include "bundler/blueprint/modules.h"

namespace slurmboot {

using Kind = YamlNode::Kind;

const Module* NodeSetup::script_module(const Yaml& value) const {
  const Unknown* unknown = as_unknown(value);
  if (unknown == nullptr || unknown->reference.empty()) return nullptr;
  const Module* module = owner_.conversion.blueprint.find(unknown->reference[0]);
  return module->kind == "startup-script" && is_taken_apart(*module, unknown->reference) ? module
                                                                                         : nullptr;
}

void NodeSetup::add_script(const Yaml& script, const std::string& name) {
  if (is_empty(script) || trim(script->text) == "# no-op") return;
  if (const Module* module = script_module(script)) return add_module(*module);
  // The Toolkit runs a Slurm node's scripts on its first boot only.
  runners.push_back(make_map({{"type", owner_.text("shell")},
                              {"name", owner_.text(name)},
                              {"content", script},
                              {"run", owner_.text("on_change")},
                              {"phase", phase_},
                              {"timeout", timeout_}},
                             script->position));
}

void NodeSetup::add_module(const Module& module) {
  if (!added_.insert(&module).second) return;
  Inputs inputs(owner_.conversion, module);
  inputs.pass_over(
      "project_id deployment_name region labels gcs_bucket_path bucket_viewers debug_file "
      "prepend_ansible_installer "
      "install_ansible ansible_virtualenv_path");
  for (const char* name :
       {"install_cloud_ops_agent", "install_stackdriver_agent", "install_cloud_rdma_drivers"}) {
    inputs.refuse(name, "use an image that has it, or install it in a runner");
  }
  add_built_ins(inputs);
  for (const Yaml& runner : flattened(inputs.get("runners"))) add_runner(inputs, runner);
}

void NodeSetup::add_built_ins(Inputs& inputs) {
  // The settings pass as they are, so the cluster file's reader finds any mistake in them.
  const auto add = [&](const char* type, const Yaml& settings) {
    if (as_unknown(settings)) return runners.push_back(settings);
    Entries entries{{"type", inputs.text(type)}};
    for (const YamlField& field : settings->fields) {
      if (field.key != "enabled") entries.emplace_back(field.key, field.value);
    }
    runners.push_back(make_map(entries, settings->position));
  };
  const Yaml no_proxy = inputs.get("http_no_proxy");
  if (const Yaml proxy = inputs.get("http_proxy"); !is_empty(proxy))
    add("http_proxy", inputs.map({{"url", proxy}, {"no_proxy", no_proxy}}));
  for (const char* type : {"enable_gpu_network_wait_online", "set_ofi_cloud_rdma_tunables"}) {
    if (inputs.flag(type, false)) add(type, inputs.map({}));
  }
  if (const Yaml disks = inputs.get("local_ssd_filesystem");
      as_unknown(disks) || !is_empty(field_of(disks, "mountpoint"))) {
    add("local_ssd_filesystem", disks);
  }
  if (const Yaml lustre = inputs.get("managed_lustre");
      inputs.is_true(field_of(lustre, "enabled"))) {
    add("install_storage_client", inputs.map({{"fs_type", inputs.text("lustre")}}));
    clients_.insert("lustre");
    if (const Yaml port = field_of(lustre, "port"); !is_empty(port) && port->text != "988") {
      inputs.unsupported("managed_lustre.port", port->position,
                         "set lnet's accept_port in a runner with phase: before_mounts");
    }
  }
  if (const Yaml patterns = inputs.get("configure_ssh_host_patterns"); !is_empty(patterns)) {
    add("configure_ssh_host_patterns", inputs.map({{"patterns", patterns}}));
  }
  const Yaml world_writable = inputs.get("enable_docker_world_writable");
  if (const Yaml docker = inputs.get("docker");
      as_unknown(docker) || inputs.is_true(field_of(docker, "enabled"))) {
    add("docker", docker);
    inputs.pass_over("install_docker");
  } else if (inputs.flag("install_docker", false)) {
    add("docker", inputs.map({{"world_writable", world_writable}}));
  }
}

bool NodeSetup::add_storage_runner(const Yaml& runner) {
  Blueprint& blueprint = owner_.conversion.blueprint;
  const Unknown* unknown = as_unknown(runner);
  if (unknown == nullptr || unknown->reference.empty()) return false;
  const Module& module = *blueprint.find(unknown->reference[0]);
  if (!has_output(module, "network_storage") || !is_taken_apart(module, unknown->reference))
    return false;
  const Yaml storage = blueprint.refer({module.id, "network_storage"}, runner->position);
  if (unknown->reference[1] == "mount_runner") {
    add_mounts(storage);
    return true;
  }
  for (const Yaml& mount : flattened(storage)) {
    const Yaml type = field_of(mount, "fs_type");
    if (!type || type->text == "daos" || !clients_.insert(type->text).second) continue;
    runners.push_back(make_map({{"type", owner_.text("install_storage_client")}, {"fs_type", type}},
                               runner->position));
  }
  return true;
}

void NodeSetup::add_runner(Inputs& inputs, const Yaml& runner) {
  if (add_storage_runner(runner)) return;
  if (runner->kind != Kind::kMap) return runners.push_back(runner);
  if (const Module* inner = script_module(field_of(runner, "content"))) return add_module(*inner);
  YamlNode converted = *runner;
  // The Toolkit ignores a name, and two runners may well have the same.
  std::erase_if(converted.fields, [](const YamlField& field) {
    return field.key == "name" || (is_empty(field.value) && field.key != "content");
  });
  for (YamlField& field : converted.fields) {
    if (field.key == "source") field.value = inputs.conversion.local_file(field.value);
    if (field.key == "args" && field.value->text.find_first_of("$`") != std::string::npos) {
      const Yaml destination = field_of(runner, "destination");
      inputs.unsupported("runners." + (destination ? destination->text : "") + ".args",
                         field.position,
                         "the Toolkit lets a shell expand args, and slurmboot passes them as "
                         "typed; expand them in the script");
    }
  }
  const Yaml type = field_of(runner, "type");
  const bool is_data = type && lower_case(type->text) == "data";
  const Yaml defaults = inputs.map({{"run", inputs.text("on_change")},
                                    {"phase", phase_},
                                    {"timeout", is_data ? nullptr : timeout_}});
  for (const YamlField& field : defaults->fields) {
    if (!field_of(runner, field.key)) converted.fields.push_back(field);
  }
  runners.push_back(std::make_shared<YamlNode>(std::move(converted)));
}

void NodeSetup::add_mounts(const Yaml& network_storage) {
  for (const Yaml& mount : flattened(network_storage)) {
    if (mount->kind != Kind::kMap) {
      mounts.push_back(mount);
      continue;
    }
    const Yaml type = field_of(mount, "fs_type");
    if (const Yaml place = field_of(mount, "local_mount"); type && type->text == "daos") {
      owner_.unsupported("network_storage." + (place ? place->text : ""), mount->position,
                         "mount Parallelstore in a runner");
      continue;
    }
    Entries entries;
    if (is_empty(field_of(mount, "server_ip")) && !(type && type->text == "gcsfuse"))
      entries.emplace_back("server_ip", owner_.text("$controller"));
    for (const YamlField& field : mount->fields) {
      // The Toolkit's Slurm nodes do not run the runners that come with a share either.
      if (!field.key.ends_with("_runner")) entries.emplace_back(field.key, field.value);
    }
    mounts.push_back(make_map(entries, mount->position));
  }
}

}  // namespace slurmboot
