#include "bundler/blueprint/functions.h"

#include "base/json.h"
#include "manifest/yaml_json.h"

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

/// A list that is unknown stays as one item, so that the known ones around it are not lost.
Yaml concat(const std::vector<Yaml>& lists, Position position) {
  std::vector<Yaml> items;
  for (const Yaml& list : lists) {
    if (list->kind != Kind::kList && !as_unknown(list)) return nullptr;
    if (as_unknown(list)) items.push_back(list);
    items.append_range(list->items);
  }
  return make_list(std::move(items), position);
}

Yaml merge(const std::vector<Yaml>& maps, Position position) {
  YamlNode merged{Kind::kMap, position};
  std::map<std::string, size_t> places;
  for (const Yaml& map : maps) {
    if (const Unknown* unknown = as_unknown(map)) return make_unknown(unknown->gaps);
    if (map->kind != Kind::kMap && map->kind != Kind::kNull) return nullptr;
    for (const YamlField& field : map->fields) {
      const auto [place, is_new] = places.emplace(field.key, merged.fields.size());
      (is_new ? merged.fields.emplace_back() : merged.fields[place->second]) = field;
    }
  }
  return std::make_shared<YamlNode>(std::move(merged));
}

Yaml join_texts(const Yaml& separator, const Yaml& list, Position position) {
  std::vector<Yaml> parts;
  for (const Yaml& item : flattened(list)) {
    if (!parts.empty()) parts.push_back(separator);
    parts.push_back(item);
  }
  return concatenated(parts, position);
}

Yaml encode(const Yaml& value, Position position) {
  std::vector<Gap> gaps = gaps_in(value);
  return gaps.empty() ? make_text(to_text(json_of(value)), position)
                      : make_unknown(std::move(gaps));
}

}  // namespace

Yaml call_function(const std::string& name, const std::vector<Yaml>& arguments, Position position) {
  const size_t count = arguments.size();
  Yaml result;
  if (name == "flatten") {
    if (count == 1) result = make_list(flattened(arguments[0]), position);
  } else if (name == "concat") {
    result = concat(arguments, position);
  } else if (name == "merge") {
    result = merge(arguments, position);
  } else if (name == "join") {
    if (count == 2) result = join_texts(arguments[0], arguments[1], position);
  } else if (name == "jsonencode") {
    if (count == 1) result = encode(arguments[0], position);
  } else if (name == "ghpc_stage" || name == "tostring") {
    // Every path is taken to be relative to the blueprint.
    if (count == 1) result = concatenated(arguments, position);
  } else {
    return make_mistake(
        position, "a node needs this value, and slurmboot cannot evaluate the function " + name,
        "write the value out, or put it in a variable and pass --var");
  }
  return result ? result
                : make_mistake(position, name + " does not take these arguments",
                               "check their number and kind");
}

}  // namespace slurmboot
