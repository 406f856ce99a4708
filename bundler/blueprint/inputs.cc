#include "bundler/blueprint/inputs.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "bundler/blueprint/modules.h"
#include "manifest/parse_scope.h"

namespace slurmboot {
namespace {

bool has_effect(const Yaml& value) {
  return !is_empty(value) && lower_case(value->text) != "false";
}

}  // namespace

bool Conversion::need(const Yaml& value) {
  const std::vector<Gap> gaps = gaps_in(value);
  for (const Gap& gap : gaps) {
    if (gap.missing.empty()) {
      diagnostics.error({file, gap.position}, gap.message, gap.remedy);
    } else {
      obstacles.missing.try_emplace(gap.missing,
                                    Diagnostic{{file, gap.position}, gap.missing, gap.remedy});
    }
  }
  return gaps.empty();
}

Yaml Conversion::local_file(const Yaml& path) const {
  if (is_empty(path) || path->kind != YamlNode::Kind::kScalar) return path;
  const std::string found = beside({file}, path->text);
  boost::system::error_code absent;
  if (fs::exists(found, absent)) return make_text(found, path->position);
  return make_unknown({{path->text, path->position, "", "put this file at " + found}});
}

std::vector<const Module*> Conversion::modules_in(const Yaml& list, const Strings& kinds) {
  std::vector<const Module*> found;
  std::set<const Module*> seen;
  for (const Yaml& item : flattened(list)) {
    const Unknown* unknown = as_unknown(item);
    const Module* module = unknown != nullptr && !unknown->reference.empty()
                               ? blueprint.find(unknown->reference[0])
                               : nullptr;
    if (module != nullptr && std::ranges::contains(kinds, module->kind)) {
      if (seen.insert(module).second) found.push_back(module);
    } else if (module != nullptr || need(item)) {
      diagnostics.error({file, item->position},
                        "this does not come from a " + kinds.front() + " module",
                        "list that module under use");
    }
  }
  return found;
}

Inputs::~Inputs() {
  if (std::uncaught_exceptions() > 0) return;
  for (const Yaml& id : module.uses) {
    const Module* used = conversion.blueprint.find(id->text);
    if (used == nullptr || is_understood(*used)) continue;
    unsupported(
        "use." + used->id, id->position,
        "slurmboot does not know this module's outputs; pass those that nodes need as settings");
  }
  if (!module.settings) return;
  const Strings known(std::from_range, asked_);
  for (const YamlField& field : module.settings->fields) {
    if (asked_.contains(field.key) || !has_effect(field.value)) continue;
    // A setting that is too large to evaluate has an effect all the same.
    try {
      if (!has_effect(conversion.blueprint.input(module, field.key))) continue;
    } catch (const InputError&) {
    }
    const std::string guess = suggest(field.key, known);
    unsupported(field.key, field.position,
                guess.starts_with("did you mean")
                    ? guess
                    : "do it in a runner or in the cluster file, or do without");
  }
}

Yaml Inputs::get(const std::string& name) {
  asked_.insert(name);
  return conversion.blueprint.input(module, name);
}

Yaml Inputs::get(const std::string& name, const std::string& otherwise) {
  asked_.insert(name);
  return conversion.blueprint.input(module, name, otherwise);
}

bool Inputs::is_true(const Yaml& value, bool otherwise) {
  if (is_empty(value) || !conversion.need(value)) return otherwise;
  const auto truth = parse_boolean(value->text);
  if (!truth)
    conversion.diagnostics.error({conversion.file, value->position},
                                 "this is neither true nor false", "write one of the two");
  return truth.value_or(otherwise);
}

void Inputs::pass_over(std::string_view names) {
  for (std::string& name : split(names, " ")) asked_.insert(std::move(name));
}

void Inputs::unsupported(const std::string& name, Position position, const std::string& remedy) {
  const std::string whole = module.id + "." + name;
  conversion.obstacles.unsupported.try_emplace(
      whole, Diagnostic{{conversion.file, position}, whole, remedy});
}

void Inputs::refuse(const std::string& name, const std::string& remedy) {
  if (const Yaml value = get(name); has_effect(value) && conversion.need(value))
    unsupported(name, value->position, remedy);
}

}  // namespace slurmboot
