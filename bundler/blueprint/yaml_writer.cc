#include "bundler/blueprint/yaml_writer.h"

#include "base/json.h"

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

std::string one_line(const std::string& text, bool is_plain) {
  const bool is_safe =
      is_word(text, "_-./,=$*@") && text.find_first_of("-,*@=") != 0 && lower_case(text) != "null";
  const bool changes_type =
      !is_plain && (parse_boolean(text) || std::isdigit(static_cast<unsigned char>(text[0])) != 0);
  return (is_safe && !changes_type) || (is_plain && parse_number<int64_t>(text))
             ? text
             : to_text(Json(text));
}

bool fits_block(const std::string& text) {
  return text.ends_with('\n') && !text.ends_with("\n\n") && text.find_first_of(" \t\n") != 0 &&
         !has_control_character(replace_all(replace_all(text, "\n", ""), "\t", ""));
}

/// What follows a key's colon or an item's dash. Further lines get `indent`.
void write(const Yaml& value, const std::string& indent, bool is_item, std::string& out) {
  if (value->kind == Kind::kScalar && fits_block(value->text)) {
    out += " |\n";
    for (const std::string_view line : split_lines(value->text))
      out += (line.empty() ? "" : indent) + std::string(line) + "\n";
  } else if (value->kind == Kind::kScalar) {
    out += " " + one_line(value->text, value->is_plain) + "\n";
  } else if (value->items.empty() && value->fields.empty()) {
    out += value->kind == Kind::kList ? " []\n" : value->kind == Kind::kMap ? " {}\n" : " null\n";
  }
  std::string lead = is_item ? " " : "\n" + indent;
  for (const Yaml& item : value->items) {
    out += std::exchange(lead, indent) + "-";
    write(item, indent + "  ", true, out);
  }
  for (const YamlField& field : value->fields) {
    out += std::exchange(lead, indent) + one_line(field.key, true) + ":";
    write(field.value, indent + "  ", false, out);
  }
}

}  // namespace

std::string write_yaml(const Yaml& map) {
  std::string out;
  write(map, "", true, out);
  return out.substr(1);
}

}  // namespace slurmboot
