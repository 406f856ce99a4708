#include "bundler/blueprint/blueprint.h"

#include "base/error.h"
#include "bundler/blueprint/modules.h"
#include "manifest/fields.h"

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

/// Past this many names, a wrong one gets no suggestion: looking for it would take too long.
constexpr size_t kMostCompared = 200;

bool is_list_input(const std::string& name) {
  return name == "partitions" || name == "login_nodes" || name == "network_storage" ||
         name.starts_with("nodeset");
}

}  // namespace

Blueprint::Blueprint(const Yaml& root, const std::string& file, Supplied& supplied,
                     Diagnostics& diagnostics)
    : file_(file), supplied_(supplied) {
  Fields top(root, "a blueprint", file, diagnostics);
  for (const char* key : {"blueprint_name", "ghpc_version", "validators", "validation_level",
                          "terraform_backend_defaults", "terraform_providers",
                          "toolkit_modules_url", "toolkit_modules_version"}) {
    top.get(key);
  }
  if (const Yaml variables = top.get("vars")) {
    if (variables->kind != Kind::kMap)
      top.error("vars", "vars must be a mapping", "write it as `name: value` lines");
    for (const YamlField& field : variables->fields) variables_[field.key] = field.value;
  }
  for (const Yaml& written : top.list("deployment_groups")) {
    Fields group = top.nested(written, "a deployment group");
    for (const char* key : {"group", "kind", "terraform_backend", "terraform_providers"})
      group.get(key);
    for (const Yaml& module : group.list("modules")) add_module(module, diagnostics);
  }
  for (const Module& module : modules_) {
    for (const Yaml& used : module.uses) {
      if (find(used->text) == nullptr)
        diagnostics.error({file, used->position}, "there is no module " + used->text,
                          suggest(used->text, module_ids()));
    }
  }
}

void Blueprint::add_module(const Yaml& written, Diagnostics& diagnostics) {
  Fields fields(written, "a module", file_, diagnostics);
  Module module{.position = written->position,
                .uses = fields.list("use"),
                .settings = fields.get("settings")};
  fields.read("id", module.id);
  fields.read("source", module.source);
  fields.get("outputs");
  module.is_packer = lower_case(trim(fields.text("kind").value_or(""))) == "packer";
  module.source = module.source.substr(0, module.source.find('?'));
  const Strings parts = split(module.source, "/");
  if (module.id.empty() || parts.empty())
    return fields.error("id", "a module needs an id and a source", "add what is missing");
  module.kind = replace_all(parts.back(), "schedmd-slurm-gcp-v6-", "");
  if (module.settings && module.settings->kind != Kind::kMap)
    fields.error("settings", "settings must be a mapping", "write it as `name: value` lines");
  if (!by_id_.emplace(module.id, modules_.size()).second)
    return fields.error("id", "two modules are called " + module.id, "rename one");
  modules_.push_back(std::move(module));
}

const Module* Blueprint::find(const std::string& id) const {
  return by_id_.contains(id) ? &modules_[by_id_.at(id)] : nullptr;
}

Strings Blueprint::module_ids() const {
  Strings ids;
  for (const Module& module : modules_) ids.push_back(module.id);
  return ids;
}

/// References share what they refer to, so a few lines could stand for more than any machine holds.
void Blueprint::weigh(const Yaml& value, size_t depth) {
  weight_ +=
      1 + value->text.size() / 256 + (as_unknown(value) ? as_unknown(value)->gaps.size() : 0);
  if (weight_ > kMaxYamlValues || depth > kMaxYamlDepth) {
    throw InputError(
        "{}", Diagnostic{{file_, value->position},
                         "the blueprint has over a million values or 64 levels once it is expanded",
                         "use fewer references"}
                  .text());
  }
  for (const Yaml& item : value->items) weigh(item, depth + 1);
  for (const YamlField& field : value->fields) weigh(field.value, depth + 1);
}

Yaml Blueprint::evaluate_once(const std::string& name, const Yaml& written) {
  const auto [known, is_new] = evaluated_.try_emplace(name);
  if (is_new && depth_ < kMaxYamlDepth) {
    ++depth_;
    known->second = evaluate(written, *this);
    --depth_;
  }
  if (!known->second)
    return make_mistake(written->position,
                        name + " refers to itself, or through more than 64 others",
                        "write one of the values out");
  weigh(known->second, 0);
  return known->second;
}

Yaml Blueprint::variable(const std::string& name, Position position) {
  if (Yaml given = supplied_.find({"vars", name}, position)) return given;
  const auto written = variables_.find(name);
  if (written != variables_.end() && written->second->kind != Kind::kNull)
    return evaluate_once("vars." + name, written->second);
  std::string remedy = fmt::format("pass --var {}=VALUE", name);
  if (written == variables_.end() && variables_.size() <= kMostCompared) {
    Strings names;
    for (const auto& [known, value] : variables_) names.push_back(known);
    if (const std::string guess = suggest(name, names); guess.starts_with("did you mean"))
      remedy += ", or " + guess;
  }
  return make_unknown({{"vars." + name, position, "", remedy}});
}

Yaml Blueprint::input(const Module& module, const std::string& name) {
  if (const Yaml written = field_of(module.settings, name))
    return evaluate_once(module.id + "." + name, written);
  std::vector<Yaml> offered;
  for (const Yaml& id : module.uses) {
    const Module* used = find(id->text);
    if (used != nullptr && has_output(*used, name))
      offered.push_back(refer({used->id, name}, id->position));
  }
  if (!offered.empty())
    return is_list_input(name) ? make_list(std::move(offered), module.position) : offered.front();
  return declares(name) || supplied({"vars", name}, {}) ? variable(name, module.position) : nullptr;
}

Yaml Blueprint::input(const Module& module, const std::string& name, const std::string& otherwise) {
  const Yaml value = input(module, name);
  return is_empty(value) ? make_plain(otherwise, module.position) : value;
}

Yaml Blueprint::output(const std::string& module, const std::string& name, Position position) {
  if (find(module) == nullptr)
    return make_mistake(position, "there is no module " + module, suggest(module, module_ids()));
  return refer({module, name}, position);
}

Yaml Blueprint::refer(const Strings& path, Position position) {
  if (Yaml known = known_output(*this, *find(path[0]), path, position)) return known;
  return from_terraform(path, position);
}

Yaml Blueprint::from_terraform(const Strings& path, Position position) {
  if (Yaml given = is_taken_apart(*find(path[0]), path) ? nullptr : supplied_.find(path, position))
    return given;
  const std::string name = join(path, ".");
  return make_unknown(
      {{name, position, "",
        fmt::format(
            "pass --set {}=VALUE, or give module {} `outputs: [{}]`, deploy it, and pass --outputs",
            name, path[0], path[1])}},
      path);
}

Yaml Blueprint::member(const Yaml& value, const std::string& key, Position position) {
  if (const Unknown* unknown = as_unknown(value)) {
    Strings path = unknown->reference;
    path.push_back(key);
    return unknown->reference.empty() || path.size() > kMaxYamlDepth ? value
                                                                     : refer(path, position);
  }
  if (const auto index = parse_number<size_t>(key); index && *index < value->items.size())
    return value->items[*index];
  if (Yaml found = field_of(value, key)) return found;
  Strings keys;
  for (const YamlField& field : value->fields) keys.push_back(field.key);
  return make_mistake(position, "this value has no " + key, suggest(key, keys));
}

}  // namespace slurmboot
