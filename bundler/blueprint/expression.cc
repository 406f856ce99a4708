#include "bundler/blueprint/expression.h"

#include <utility>

#include "bundler/blueprint/functions.h"

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

struct SyntaxError {};

/// Terraform writes var.x and module.id.output where a blueprint writes vars.x and id.output.
enum class Spelling { kBlueprint, kTerraform };

/// Evaluates as it reads, by recursive descent. Throws SyntaxError.
class Parser {
 public:
  Parser(std::string_view text, Spelling spelling, Position position, Names& names)
      : rest_(text), spelling_(spelling), position_(position), names_(names) {}

  std::string_view rest() const { return rest_; }

  /// An expression, and the `closer` after it.
  Yaml enclosed(std::string_view closer) {
    Yaml value = expression();
    expect(closer);
    return value;
  }

 private:
  Yaml expression() {
    if (++depth_ > kMaxYamlDepth) throw SyntaxError();
    Yaml value = comparison();
    if (take("?")) {
      const Yaml yes = enclosed(":");
      const Yaml no = expression();
      value = as_unknown(value) ? make_unknown(gaps_in(value)) : value->text == "true" ? yes : no;
    }
    --depth_;
    return value;
  }

  Yaml comparison() {
    Yaml left = operand();
    const bool wants_equal = take("==");
    if (!wants_equal && !take("!=")) return left;
    const Yaml right = operand();
    if (auto gaps = gaps_in(make_list({left, right}, position_)); !gaps.empty())
      return make_unknown(std::move(gaps));
    if (!(left->items.empty() && left->fields.empty()) && left->kind == right->kind)
      throw SyntaxError();
    const bool is_equal =
        left->kind == right->kind && left->text == right->text && is_empty(left) == is_empty(right);
    return make_plain(is_equal == wants_equal ? "true" : "false", position_);
  }

  Yaml operand() {
    for (Yaml value = primary();;) {
      if (take(".")) {
        value = names_.member(value, word(), position_);
      } else if (take("[")) {
        const Yaml key = enclosed("]");
        value = as_unknown(key) ? make_unknown(gaps_in(key))
                                : names_.member(value, key->text, position_);
      } else {
        return value;
      }
    }
  }

  Yaml primary() {
    if (take("(")) return enclosed(")");
    if (take("[")) return make_list(items("]"), position_);
    if (take("{")) return object();
    if (take("\"")) return quoted();
    std::string name = word();
    if (name == "null") return make_null(position_);
    if (name == "true" || name == "false" || parse_number<int64_t>(name))
      return make_plain(name, position_);
    if (take("(")) return call_function(name, items(")"), position_);
    expect(".");
    if (name == (spelling_ == Spelling::kBlueprint ? "vars" : "var"))
      return names_.variable(word(), position_);
    if (spelling_ == Spelling::kTerraform) {
      if (name != "module") throw SyntaxError();
      name = word();
      expect(".");
    }
    return names_.output(name, word(), position_);
  }

  std::vector<Yaml> items(std::string_view closer) {
    std::vector<Yaml> found;
    while (!take(closer)) {
      found.push_back(expression());
      if (take(",")) continue;
      expect(closer);
      break;
    }
    return found;
  }

  Yaml object() {
    YamlNode map{Kind::kMap, position_};
    while (!take("}")) {
      const Yaml key = take("\"") ? quoted() : make_text(word(), position_);
      if (as_unknown(key) || (!take("=") && !take(":"))) throw SyntaxError();
      map.fields.push_back({key->text, position_, expression()});
      take(",");
    }
    return std::make_shared<YamlNode>(std::move(map));
  }

  Yaml quoted() {
    std::vector<Yaml> parts;
    std::string text;
    while (!skip("\"")) {
      if (skip("$${")) {
        text += "${";
      } else if (skip("%%{")) {
        text += "%{";
      } else if (skip("${")) {
        parts.push_back(make_text(std::exchange(text, {}), position_));
        parts.push_back(enclosed("}"));
      } else if (skip("\\")) {
        const size_t escape = std::string_view("nrt\"\\").find(next());
        if (escape == std::string_view::npos) throw SyntaxError();
        text += "\n\r\t\"\\"[escape];
      } else {
        text += next();
      }
    }
    parts.push_back(make_text(std::move(text), position_));
    return concatenated(parts, position_);
  }

  std::string word() {
    take("");
    std::string found;
    while (!rest_.empty() && (std::isalnum(static_cast<unsigned char>(rest_[0])) != 0 ||
                              rest_[0] == '_' || rest_[0] == '-'))
      found += next();
    if (found.empty()) throw SyntaxError();
    return found;
  }

  char next() {
    if (rest_.empty()) throw SyntaxError();
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  bool skip(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\n")));
    return skip(token);
  }

  void expect(std::string_view token) {
    if (!take(token)) throw SyntaxError();
  }

  std::string_view rest_;
  Spelling spelling_;
  Position position_;
  Names& names_;
  size_t depth_ = 0;
};

Yaml unreadable(std::string_view expression, Position position) {
  const std::string_view line = expression.substr(0, std::min<size_t>(expression.find('\n'), 60));
  const size_t end = line.find(')');
  return make_mistake(
      position, "cannot evaluate " + std::string(line.substr(0, end == line.npos ? end : end + 1)),
      "write the value out, or write \\$( if it is meant for the shell");
}

Yaml interpolate(const Yaml& scalar, Names& names) {
  const Position position = scalar->position;
  std::string_view rest = scalar->text;
  std::vector<Yaml> parts;
  for (size_t at = 0; (at = rest.find("$(")) != rest.npos;) {
    // Backslashes before it pair up, and one that is left over makes it plain text.
    const size_t start = rest.substr(0, at).find_last_not_of('\\') + 1;
    std::string text(rest.substr(0, start + (at - start) / 2));
    const bool is_escaped = (at - start) % 2 == 1;
    if (is_escaped) text += "$(";
    if (!text.empty()) parts.push_back(make_text(std::move(text), position));
    Parser parser(rest.substr(at + 2), Spelling::kBlueprint, position, names);
    try {
      if (!is_escaped) parts.push_back(parser.enclosed(")"));
    } catch (const SyntaxError&) {
      return unreadable(rest.substr(at), position);
    }
    rest = parser.rest();
  }
  // A block scalar's final newline does not turn a list into text.
  if (parts.size() == 1 && (rest.empty() || (rest == "\n" && parts[0]->kind != Kind::kScalar)))
    return parts[0];
  parts.push_back(make_text(std::string(rest), position));
  return concatenated(parts, position);
}

Yaml evaluate_scalar(const Yaml& scalar, Names& names) {
  const std::string& text = scalar->text;
  if (text.starts_with("\\((") && text.ends_with("))"))
    return make_text(text.substr(1), scalar->position);
  if (text.starts_with("((") && trim(text).ends_with("))")) {
    Parser parser(std::string_view(text).substr(2), Spelling::kTerraform, scalar->position, names);
    try {
      Yaml value = parser.enclosed("))");
      if (trim(parser.rest()).empty()) return value;
    } catch (const SyntaxError&) {
      return unreadable(text, scalar->position);
    }
  }
  return text.contains("$(") ? interpolate(scalar, names) : scalar;
}

}  // namespace

Yaml evaluate(const Yaml& written, Names& names) {
  if (written->kind == Kind::kScalar) return evaluate_scalar(written, names);
  YamlNode value = *written;
  for (Yaml& item : value.items) item = evaluate(item, names);
  for (YamlField& field : value.fields) field.value = evaluate(field.value, names);
  return std::make_shared<YamlNode>(std::move(value));
}

}  // namespace slurmboot
