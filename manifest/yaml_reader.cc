#include "manifest/yaml_reader.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "manifest/plain_text.h"

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

struct Refusal {
  Position position;
  std::string message;
  std::string remedy;
};

Position position_of(const YAML::Mark& mark) { return {mark.line + 1, mark.column + 1}; }

/// Builds our own tree from parser events: yaml-cpp's neither merges, nor limits, nor sees repeats.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(RepeatedKeys repeated) : repeated_(repeated) {}

  Yaml root() const { return root_ ? root_ : std::make_shared<YamlNode>(); }
  /// Where the document's last value starts, if it is quoted.
  std::optional<Position> final_quote() const { return final_quote_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // A stray comma makes the parser yield empty documents for ever.
    if (++documents_ > 8) throw Refusal{position_of(mark), "this is not YAML", "check this line"};
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!open_.empty()) add({make(Kind::kNull, mark)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (!is_utf8(value)) {
      throw Refusal{position_of(mark), "this value is not UTF-8", "save the file as UTF-8"};
    }
    auto node = make(Kind::kScalar, mark);
    node->text = value;
    node->is_plain = tag == "?";
    final_quote_ = tag == "!" ? std::optional(node->position) : std::nullopt;
    add({node, weight_of(value)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Refusal{position_of(mark), "this alias is inside its own anchor", "move it out"};
    }
    count(found->second.values, mark);
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(Kind::kList, mark, anchor);
  }
  void OnSequenceEnd() override { end(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(Kind::kMap, mark, anchor);
  }
  void OnMapEnd() override { end(); }

 private:
  struct Built {
    std::shared_ptr<YamlNode> node;
    /// Once aliases are expanded.
    size_t values = 1;
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  /// A long text counts as many values, so that aliases cannot multiply it without bound.
  static size_t weight_of(const std::string& text) { return 1 + text.size() / 256; }

  void count(size_t values, const YAML::Mark& mark) {
    values_ += values;
    if (values_ <= kMaxYamlValues) return;
    throw Refusal{position_of(mark), "the file has over a million values once aliases are expanded",
                  "use fewer aliases"};
  }

  std::shared_ptr<YamlNode> make(Kind kind, const YAML::Mark& mark) {
    count(1, mark);
    return std::make_shared<YamlNode>(YamlNode{kind, position_of(mark)});
  }

  void begin(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kMaxYamlDepth) {
      throw Refusal{position_of(mark), fmt::format("nested deeper than {} levels", kMaxYamlDepth),
                    "flatten it"};
    }
    open_.push_back({make(kind, mark), 1, anchor});
  }

  void end() {
    const Built built = std::move(open_.back());
    open_.pop_back();
    if (built.node->kind == Kind::kMap) pair_up(*built.node);
    add(built, built.anchor);
  }

  void add(const Built& built, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = built;
    if (!open_.empty()) {
      open_.back().node->items.push_back(built.node);
      open_.back().values += built.values;
    } else if (std::exchange(root_, built.node)) {
      throw Refusal{built.node->position, "a second YAML document starts here",
                    "remove the --- line before it, or fix this line's indentation"};
    }
  }

  /// Turns a mapping's alternating keys and values into fields; written keys win over merged ones.
  void pair_up(YamlNode& map) const {
    std::map<std::string, Position> seen;
    std::vector<Yaml> merged;
    const std::vector<Yaml> items = std::exchange(map.items, {});
    for (size_t at = 0; at + 1 < items.size(); at += 2) {
      const YamlNode& key = *items[at];
      const Yaml& value = items[at + 1];
      if (key.text == "<<") {
        const auto& sources = value->kind == Kind::kList ? value->items : std::vector{value};
        merged.append_range(sources);
        continue;
      }
      const auto [first, is_new] = seen.emplace(key.text, key.position);
      if (!is_new && repeated_ == RepeatedKeys::kRefuse) {
        throw Refusal{key.position,
                      fmt::format("{} is already set on line {}", key.text, first->second.line),
                      "keep one of the two"};
      }
      map.fields.push_back({key.text, key.position, value});
    }
    for (const Yaml& source : merged) {
      if (source->kind != Kind::kMap) {
        throw Refusal{source->position, "<< can merge only mappings", "write <<: *anchor"};
      }
      for (const YamlField& field : source->fields) {
        if (seen.emplace(field.key, field.position).second) map.fields.push_back(field);
      }
    }
  }

  RepeatedKeys repeated_;
  Yaml root_;
  std::vector<Built> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  std::optional<Position> final_quote_;
  size_t values_ = 0;
  int documents_ = 0;
};

void feed(const std::string& text, TreeBuilder& builder) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  while (parser.HandleNextDocument(builder)) {
  }
}

/// yaml-cpp lets an open quote run to the end of the file, but not across a document marker.
void refuse_open_quote(const std::string& text, Position quote) {
  try {
    TreeBuilder again(RepeatedKeys::kAllow);
    feed(text + "...\n", again);
  } catch (const YAML::Exception&) {
    throw Refusal{quote, "this quote is never closed", "close it"};
  }
}

std::string remedy_for(const std::string& text, Position position) {
  const auto lines = split_lines(text);
  const auto line = static_cast<size_t>(position.line - 1);
  const std::string_view here = line < lines.size() ? lines[line] : "";
  if (here.starts_with("```")) return "remove the ``` lines around the YAML";
  if (here.contains('\t')) return "indent with spaces, not tabs";
  // It derails the parser only some lines later.
  if (const size_t at = text.find("\xC2\xA0"); at != std::string::npos) {
    return fmt::format("line {} has a no-break space, which YAML does not take for a space",
                       split_lines(std::string_view(text).substr(0, at + 1)).size());
  }
  return "check the indentation and quotes here and on the line before";
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

Yaml read_yaml(std::string bytes, const std::string& file, RepeatedKeys repeated,
               Diagnostics& diagnostics) {
  std::string text = plain_text(std::move(bytes));
  if (!text.ends_with('\n')) text += '\n';
  try {
    if (text.contains('\0')) {
      throw Refusal{{}, "this is not a text file: it holds a NUL byte", "save it as UTF-8"};
    }
    TreeBuilder builder(repeated);
    feed(text, builder);
    if (const auto quote = builder.final_quote()) refuse_open_quote(text, *quote);
    return builder.root();
  } catch (const Refusal& refusal) {
    diagnostics.error({file, refusal.position}, refusal.message, refusal.remedy);
  } catch (const YAML::Exception& error) {
    const Position position = position_of(error.mark);
    diagnostics.error({file, position}, "not valid YAML: " + error.msg, remedy_for(text, position));
  }
  return nullptr;
}

}  // namespace slurmboot
