#include "bundler/blueprint/convert.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "bundler/blueprint/controller.h"
#include "bundler/blueprint/scripts.h"

namespace slurmboot {
namespace {

/// The module that --module names; else the only controller; else the only script or VM.
const Module* choose_module(Conversion& conversion, const std::string& wanted) {
  const Blueprint& blueprint = conversion.blueprint;
  if (!wanted.empty()) {
    if (blueprint.find(wanted) == nullptr)
      conversion.diagnostics.error({"--module"}, "there is no module " + wanted,
                                   suggest(wanted, blueprint.module_ids()));
    return blueprint.find(wanted);
  }
  std::set<std::string> for_images;
  for (const Module& module : blueprint.modules()) {
    if (module.kind.starts_with("schedmd-slurm-gcp-v")) {
      conversion.diagnostics.error({conversion.file, module.position},
                                   "only the v6 Slurm modules can be converted",
                                   "move the blueprint to them first");
      return nullptr;
    }
    for (const Yaml& used : module.is_packer ? module.uses : std::vector<Yaml>())
      for_images.insert(used->text);
  }
  for (const char* kind : {"controller", "vm-instance", "startup-script"}) {
    Strings ids;
    for (const Module& module : blueprint.modules()) {
      if (module.kind == kind && !for_images.contains(module.id)) ids.push_back(module.id);
    }
    if (ids.size() == 1) return blueprint.find(ids[0]);
    if (ids.empty()) continue;
    conversion.diagnostics.error({conversion.file},
                                 fmt::format("there are several {} modules", kind),
                                 "pass --module with one of " + join(ids, ", "));
    return nullptr;
  }
  conversion.diagnostics.error(
      {conversion.file},
      "the blueprint has no Slurm controller, and no script that a VM runs at boot",
      "check deployment_groups; a cluster file goes to --cluster");
  return nullptr;
}

/// Runners and mounts only, for VMs whose Slurm, if they have one, is not ours.
Yaml convert_setup(Conversion& conversion, const Module& module) {
  Inputs inputs(conversion, module);
  for (const YamlField& field :
       module.settings ? module.settings->fields : std::vector<YamlField>())
    inputs.pass_over(field.key);
  NodeSetup setup(inputs, nullptr, nullptr);
  // A nodeset's mounts stay with slurm-gcp, which makes them before it runs any script.
  if (!module.kind.starts_with("nodeset")) setup.add_mounts(inputs.get("network_storage"));
  module.kind == "startup-script"
      ? setup.add_module(module)
      : setup.add_script(inputs.get("startup_script"), "startup_script");
  return inputs.map(
      {{"network_storage", inputs.list(setup.mounts)}, {"runners", inputs.list(setup.runners)}});
}

}  // namespace

Converted::Converted(const BlueprintOptions& options, Diagnostics& diagnostics)
    : cluster_(make_map({}, {})) {
  const Yaml root = read_yaml(read_file(options.file, kMaxYamlBytes), options.file,
                              RepeatedKeys::kRefuse, diagnostics);
  Supplied supplied(options, diagnostics);
  if (!root) return;
  Blueprint blueprint(root, options.file, supplied, diagnostics);
  Conversion conversion{blueprint, options.file, diagnostics, obstacles_};
  const Module* module = choose_module(conversion, options.module);
  if (module == nullptr) return;
  cluster_ = module->kind == "controller" ? convert_controller(conversion, *module)
                                          : convert_setup(conversion, *module);
  conversion.need(cluster_);

  for (const std::string& name : supplied.unused()) {
    const Strings path = split(name, ".");
    if (path[0] != "vars" && blueprint.find(path[0]) == nullptr) {
      diagnostics.error({"--set " + name}, "there is no module " + path[0],
                        suggest(path[0], blueprint.module_ids()));
    } else if (path[0] != "vars" || !blueprint.declares(path[1])) {
      diagnostics.warn({name}, "no node needs this value", "check its spelling");
    }
  }
  for (const std::string& name : options.waived) {
    if (obstacles_.unsupported.erase(name) == 0)
      diagnostics.warn({"--waive " + name}, "no such setting is unsupported here",
                       "check its spelling");
  }
}

Yaml Converted::with_placeholders(Paths paths) { return fill(cluster_, paths); }

Yaml Converted::fill(const Yaml& value, Paths paths) {
  if (const Unknown* unknown = as_unknown(value)) {
    placeholders_.emplace(value->position.line, value->position.column);
    return make_text(fmt::format("<missing: {}>", unknown->gaps[0].missing), value->position);
  }
  YamlNode filled = *value;
  for (Yaml& item : filled.items) item = fill(item, paths);
  for (YamlField& field : filled.fields) {
    const bool has_gap = as_unknown(field.value) ||
                         std::ranges::any_of(field.value->items, as_unknown) ||
                         std::ranges::any_of(field.value->fields, as_unknown, &YamlField::value);
    if (has_gap || (field.key == "hosts" && !gaps_in(field.value).empty()))
      placeholders_.emplace(field.position.line, field.position.column);
    const bool is_path = field.key == "source" && field.value->kind == YamlNode::Kind::kScalar;
    // A source among a VM's properties is a disk.
    const Paths below = field.key == "instance_properties" ? Paths::kAsSeen : paths;
    field.value = is_path && paths == Paths::kAbsolute
                      ? make_text(fs::absolute(field.value->text).string(), field.position)
                      : fill(field.value, below);
  }
  return std::make_shared<YamlNode>(std::move(filled));
}

bool Converted::is_about_placeholder(const Diagnostic& finding) const {
  return placeholders_.contains({finding.origin.position.line, finding.origin.position.column}) ||
         finding.message.contains("<missing: ");
}

}  // namespace slurmboot
