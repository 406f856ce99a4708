#include "bundler/blueprint/supplied.h"

#include "base/error.h"
#include "base/file.h"

namespace slurmboot {
namespace {

/// Messages must point into the blueprint, at the place where the value is used.
Yaml moved_to(const Yaml& value, Position position) {
  YamlNode moved = *value;
  moved.position = position;
  for (Yaml& item : moved.items) item = moved_to(item, position);
  for (YamlField& field : moved.fields)
    field = {field.key, position, moved_to(field.value, position)};
  return std::make_shared<YamlNode>(std::move(moved));
}

Yaml below(Yaml value, const Strings& path, size_t from) {
  for (; value && from < path.size(); ++from) {
    const auto index = parse_number<size_t>(path[from]);
    value =
        index && *index < value->items.size() ? value->items[*index] : field_of(value, path[from]);
  }
  return value;
}

}  // namespace

Supplied::Supplied(const BlueprintOptions& options, Diagnostics& diagnostics) {
  for (const std::string& assignment : options.variables)
    add("--var", "vars.", assignment, diagnostics);
  for (const std::string& assignment : options.outputs) add("--set", "", assignment, diagnostics);
  for (const std::string& file : options.output_files) {
    const Yaml root =
        read_yaml(read_file(file, kMaxYamlBytes), file, RepeatedKeys::kRefuse, diagnostics);
    if (root && root->kind != YamlNode::Kind::kMap) {
      diagnostics.error({file}, "this is not a mapping of outputs",
                        "write it with `terraform output -json`");
    }
    for (const YamlField& output : root ? root->fields : std::vector<YamlField>()) {
      from_terraform_[output.key] = output.value;
      if (field_of(output.value, "value")) continue;
      diagnostics.error({file, output.position}, output.key + " has no value",
                        "write the file with `terraform output -json`");
    }
  }
}

void Supplied::add(const std::string& option, const std::string& prefix,
                   const std::string& assignment, Diagnostics& diagnostics) {
  const size_t equals = assignment.find('=');
  std::string name =
      replace_all(replace_all(trim(assignment.substr(0, equals)), "[", "."), "]", "");
  if (!name.starts_with(prefix)) name.insert(0, prefix);
  if (equals == std::string::npos || split(name, ".").size() < 2) {
    return diagnostics.error({option}, "this is not an assignment",
                             prefix.empty() ? "write MODULE.OUTPUT=VALUE" : "write NAME=VALUE");
  }
  const std::string text = assignment.substr(equals + 1);
  const bool is_structure = text.starts_with('[') || text.starts_with('{');
  by_option_[name] = is_structure
                         ? read_yaml(text, option + " " + name, RepeatedKeys::kRefuse, diagnostics)
                         : make_plain(text, {});
}

Yaml Supplied::find(const Strings& path, Position position) {
  for (size_t length = path.size(); length >= 2; --length) {
    const auto given = by_option_.find(join({path.data(), path.data() + length}, "."));
    const Yaml value = given == by_option_.end() ? nullptr : below(given->second, path, length);
    if (!value) continue;
    used_.insert(given->first);
    return moved_to(value, position);
  }
  const auto output = from_terraform_.find(path[1] + "_" + path[0]);
  const Yaml value =
      output == from_terraform_.end() ? nullptr : below(field_of(output->second, "value"), path, 2);
  if (!value) return nullptr;
  // Of Cloud SQL's output, only the password is secret, and that is never asked for.
  if (const Yaml sensitive = field_of(output->second, "sensitive");
      sensitive && sensitive->text == "true" && path[1] != "cloudsql") {
    return make_mistake(
        position, join(path, ".") + " is sensitive, and every user of a node can read a bundle",
        "if it holds no secret, pass it with --set");
  }
  return moved_to(value, position);
}

Strings Supplied::unused() const {
  Strings names;
  for (const auto& [name, value] : by_option_) {
    if (!used_.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace slurmboot
