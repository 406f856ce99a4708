#include "manifest/yaml_json.h"

#include "base/json.h"

namespace slurmboot {

Json json_of(const Yaml& value) {
  using Kind = YamlNode::Kind;
  Json out = value->kind == Kind::kList  ? Json::array()
             : value->kind == Kind::kMap ? Json::object()
                                         : Json();
  if (value->kind == Kind::kList) {
    for (const Yaml& item : value->items) out.push_back(json_of(item));
  }
  for (const YamlField& field : value->fields) out[field.key] = json_of(field.value);
  if (value->kind != Kind::kScalar) return out;
  const std::string& text = value->text;
  const auto number = parse_number<int64_t>(text);
  if (value->is_plain && number && std::to_string(*number) == text) return *number;
  const std::string word = lower_case(text);
  if (value->is_plain && (word == "true" || word == "false")) return word == "true";
  return text;
}

}  // namespace slurmboot
