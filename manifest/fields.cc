#include "manifest/fields.h"

#include <fmt/core.h>

#include <algorithm>

namespace slurmboot {

using Kind = YamlNode::Kind;

Fields::Fields(Yaml node, std::string what, const std::string& file, Diagnostics& diagnostics)
    : node_(node ? std::move(node) : std::make_shared<YamlNode>()),
      what_(std::move(what)),
      origin_{file, node_->position},
      diagnostics_(diagnostics) {
  if (node_->kind != Kind::kMap && node_->kind != Kind::kNull) {
    diagnostics_.error(origin_, what_ + " must be a mapping", "write it as `key: value` lines");
  }
  for (const YamlField& field : node_->fields) origin_.keys[field.key] = field.position;
}

Fields::~Fields() {
  for (const YamlField& field : node_->fields) {
    // x- keys are the customary home of anchors.
    if (std::ranges::contains(known_, field.key) || field.key.starts_with("x-")) continue;
    const size_t colon = field.key.find(':');
    error(field.key, fmt::format("{} has no key {}", what_, field.key.substr(0, colon)),
          colon != std::string::npos          ? "put a space after the colon"
          : field.key.starts_with("\xC2\xA0") ? "indent with plain spaces, not no-break spaces"
                                              : suggest(field.key, known_));
  }
}

Yaml Fields::get(const std::string& key) {
  if (!std::ranges::contains(known_, key)) known_.push_back(key);
  const auto found = std::ranges::find(node_->fields, key, &YamlField::key);
  return found == node_->fields.end() || found->value->kind == Kind::kNull ? nullptr : found->value;
}

std::vector<Yaml> Fields::list(const std::string& key) {
  const Yaml value = get(key);
  if (!value) return {};
  std::vector<Yaml> items = value->kind == Kind::kList ? value->items : std::vector{value};
  std::erase_if(items, [](const Yaml& item) { return item->kind == Kind::kNull; });
  return items;
}

Fields Fields::nested(const Yaml& node, std::string what) const {
  return {node, std::move(what), origin_.file, diagnostics_};
}

std::optional<std::string> Fields::text(const std::string& key) {
  const Yaml value = get(key);
  if (value && value->kind == Kind::kScalar) return value->text;
  if (value) error(key, key + " must be a single value", "quote it if it starts with [ or {");
  return std::nullopt;
}

void Fields::read(const std::string& key, std::string& target) {
  if (const std::string value = trim(text(key).value_or("")); !value.empty()) target = value;
}

void Fields::read(const std::string& key, bool& target) {
  const std::string word = trim(text(key).value_or(""));
  if (const auto truth = parse_boolean(word)) {
    target = *truth;
  } else if (!word.empty()) {
    error(key, key + " is neither true nor false", "write one of the two");
  }
}

void Fields::read(const std::string& key, Strings& target) {
  const Yaml value = get(key);
  if (!value) return;
  for (const Yaml& item : value->kind == Kind::kList ? value->items : std::vector{value}) {
    if (item->kind == Kind::kScalar) {
      target.push_back(item->text);
    } else {
      diagnostics_.error({origin_.file, item->position}, "each item of " + key + " must be text",
                         "put it in quotes");
    }
  }
}

void Fields::read(const std::string& key, std::optional<int>& target, int least) {
  const std::string digits = trim(text(key).value_or(""));
  if (digits.empty()) return;
  const auto number = parse_number<int>(digits);
  if (number && *number >= least) {
    target = number;
  } else {
    error(key, fmt::format("{} must be a whole number, {} or more", key, least),
          "write digits only, with no unit");
  }
}

void Fields::read(const std::string& key, int& target, int least) {
  std::optional<int> number;
  read(key, number, least);
  target = number.value_or(target);
}

void Fields::read(const std::string& key,
                  std::map<std::string, std::optional<std::string>>& target) {
  Fields settings = nested(get(key), key);
  for (const YamlField& field : settings.node_->fields)
    target[field.key] = settings.text(field.key);
}

void Fields::error(const std::string& key, std::string message, std::string remedy) {
  diagnostics_.error(origin_.at(key), std::move(message), std::move(remedy));
}

}  // namespace slurmboot
