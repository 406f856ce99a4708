#include "bundler/blueprint/value.h"

#include <algorithm>

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

Yaml share(YamlNode node) { return std::make_shared<YamlNode>(std::move(node)); }

}  // namespace

const Unknown* as_unknown(const Yaml& value) {
  return value && value->kind == Kind::kUnknown ? static_cast<const Unknown*>(value.get())
                                                : nullptr;
}

Yaml make_unknown(std::vector<Gap> gaps, Strings reference) {
  const Position position = gaps.at(0).position;
  return std::make_shared<Unknown>(
      Unknown{{Kind::kUnknown, position}, std::move(reference), std::move(gaps)});
}

Yaml make_mistake(Position position, std::string message, std::string remedy) {
  return make_unknown({{"", position, std::move(message), std::move(remedy)}});
}

std::vector<Gap> gaps_in(const Yaml& value) {
  if (const Unknown* unknown = as_unknown(value)) return unknown->gaps;
  std::vector<Gap> gaps;
  if (!value) return gaps;
  for (const Yaml& item : value->items) std::ranges::move(gaps_in(item), std::back_inserter(gaps));
  for (const YamlField& field : value->fields)
    std::ranges::move(gaps_in(field.value), std::back_inserter(gaps));
  return gaps;
}

Yaml make_null(Position position) { return share({Kind::kNull, position}); }
Yaml make_text(std::string text, Position position) {
  return share({Kind::kScalar, position, std::move(text)});
}

Yaml make_plain(std::string text, Position position) {
  return share(
      {.kind = Kind::kScalar, .position = position, .text = std::move(text), .is_plain = true});
}

Yaml make_list(std::vector<Yaml> items, Position position) {
  return share({.kind = Kind::kList, .position = position, .items = std::move(items)});
}

Yaml make_map(const Entries& entries, Position position) {
  YamlNode map{Kind::kMap, position};
  for (const auto& [key, value] : entries) {
    if (!is_empty(value)) map.fields.push_back({key, value->position, value});
  }
  return share(std::move(map));
}

Yaml field_of(const Yaml& map, std::string_view key) {
  if (!map) return nullptr;
  const auto found = std::ranges::find(map->fields, key, &YamlField::key);
  return found == map->fields.end() ? nullptr : found->value;
}

bool is_empty(const Yaml& value) {
  return !value || (value->kind != Kind::kUnknown && value->text.empty() && value->items.empty() &&
                    value->fields.empty());
}

std::vector<Yaml> flattened(const Yaml& value) {
  if (!value || value->kind == Kind::kNull) return {};
  if (value->kind != Kind::kList) return {value};
  std::vector<Yaml> leaves;
  for (const Yaml& item : value->items)
    std::ranges::move(flattened(item), std::back_inserter(leaves));
  return leaves;
}

Yaml concatenated(const std::vector<Yaml>& parts, Position position) {
  constexpr size_t kMostGaps = 200;
  std::string text;
  std::vector<Gap> gaps;
  for (const Yaml& part : parts) {
    if (const Unknown* unknown = as_unknown(part)) {
      if (gaps.size() < kMostGaps) gaps.append_range(unknown->gaps);
    } else if (part->kind != Kind::kScalar) {
      return make_mistake(position, "a list, a mapping or a null cannot be part of a text",
                          "name one of its values");
    }
    text += part->text;
    if (text.size() > kMaxYamlBytes)
      return make_mistake(position, "this text is over 16 MiB once it is expanded",
                          "put it in a file");
  }
  for (Gap& gap : gaps) gap.position = gap.missing.empty() ? gap.position : position;
  return gaps.empty() ? make_text(std::move(text), position) : make_unknown(std::move(gaps));
}

}  // namespace slurmboot
