#include "bundler/script_check.h"

#include <fmt/core.h>

#include "base/process.h"
#include "manifest/yaml_reader.h"

namespace slurmboot {
namespace {

struct SyntaxError {
  int line;
  std::string message;
};

std::optional<SyntaxError> syntax_error_in(std::string_view text) {
  // A script turns extglob on as it runs, which is too late for -n.
  const ExitStatus status = run({.argv = {"bash", "--norc", "-O", "extglob", "-n"},
                                 .environment = {{"LC_ALL", "C"}, {"BASH_ENV", ""}},
                                 .input = std::string(text)});
  if (status.ok()) return std::nullopt;
  for (const std::string& report : split(status.output, "\n")) {  // bash: line N: MESSAGE
    const Strings words = split(report, ": ");
    if (words.size() < 4 || words[1] != "line" || words[3] == "warning") continue;
    return SyntaxError{parse_number<int>(words[2]).value_or(0),
                       report.substr(report.find(": ", report.find("line")) + 2)};
  }
  return SyntaxError{0, "bash -n " + status.describe()};
}

/// Whether a complete script that ends for good stands before `line`: the rest is then a payload.
bool ends_before(std::string_view text, int line) {
  int tries = 20;
  for (const std::string_view code : split_lines(text)) {
    if (--line <= 0 || tries == 0) break;
    const bool leaves = code.contains("ex") &&
                        matches(code, "(.*;)?[ \t]*(exit([ \t;].*)?|exec[ \t]+[^0-9<>&{ \t].*)");
    if (!leaves) continue;
    --tries;
    if (!syntax_error_in(text.substr(0, static_cast<size_t>(code.end() - text.begin()))))
      return true;
  }
  return false;
}

void report(const Origin& origin, int line, const std::string& message, const std::string& remedy,
            Diagnostics& diagnostics) {
  if (origin.position.line == 0) return diagnostics.error({origin.file, {line}}, message, remedy);
  diagnostics.error(origin, fmt::format("line {} of this text: {}", line, message), remedy);
}

}  // namespace

void check_script(const std::string& text, const Origin& origin, Diagnostics& diagnostics) {
  if (text.empty())
    return diagnostics.warn(origin, "this script is empty", "check that it was saved");
  const std::string_view first = std::string_view(text).substr(0, text.find('\n'));
  if (text.starts_with("\177ELF") ||
      (first.starts_with("#!") && !matches(first, "#!.*[/ ](ba|da)?sh([ \t].*)?"))) {
    return;
  }
  const std::string_view code = std::string_view(text).substr(0, text.find('\0'));
  const auto error = syntax_error_in(code);
  if (!error || ends_before(code, error->line + 1)) return;
  // Aliases can stand for syntax, and -n does not define them.
  if (code.starts_with("alias ") || code.contains("\nalias ")) {
    return diagnostics.warn(origin, fmt::format("line {}: {}", error->line, error->message),
                            "fix it, unless an alias explains it");
  }
  report(origin, error->line, error->message, "fix the script", diagnostics);
}

void check_playbook(const std::string& text, const Origin& origin, Diagnostics& diagnostics) {
  if (text.starts_with("$ANSIBLE_VAULT")) return;
  Diagnostics found;
  const Yaml root = read_yaml(text, origin.file, RepeatedKeys::kAllow, found);
  for (const Diagnostic& fault : found.errors()) {
    report(origin, fault.origin.position.line, fault.message, fault.remedy, diagnostics);
  }
  if (!root) return;
  if (root->kind != YamlNode::Kind::kList) {
    return report(origin, std::max(1, root->position.line), "a playbook must be a list of plays",
                  "start it with `- hosts: localhost`", diagnostics);
  }
  // Ansible would skip such a play and report success.
  for (const Yaml& play : root->items) {
    for (const YamlField& field : play->fields) {
      const std::string& hosts = field.value->text;
      if (field.key != "hosts" || !matches(hosts, "[A-Za-z0-9_-]+") || hosts == "localhost" ||
          hosts == "all" || hosts == "ungrouped" || text.contains("group_by") ||
          text.contains("add_host")) {
        continue;
      }
      diagnostics.warn(origin,
                       fmt::format("the play for {} matches no host, so it is skipped", hosts),
                       "write hosts: localhost");
    }
  }
}

}  // namespace slurmboot
