#include "manifest/parse_scope.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "manifest/built_in.h"
#include "manifest/shell_words.h"

namespace slurmboot {
namespace {

using Kind = YamlNode::Kind;

template <typename Enum>
std::optional<Enum> read_choice(Fields& fields, const std::string& key) {
  std::string word;
  fields.read(key, word);

  const auto choice = from_name<Enum>(word);
  if (!choice && !word.empty())
    fields.error(key, "unknown " + key, suggest(word, names_of(Enum{})));
  return choice;
}

Strings read_args(Fields& fields) {
  Strings words;
  const Yaml args = fields.get("args");
  if (!args || args->kind != Kind::kScalar) {
    fields.read("args", words);
    return words;
  }
  try {
    words = shell_words(args->text);
  } catch (const InputError& error) {
    fields.error("args", fmt::format("in args, {}", error.what()), "close it, or write a list");
  }
  return words;
}

Runner parse_own_runner(Fields& fields, const std::string& word) {
  const std::map<std::string, RunnerType> aliases{{"ansible", RunnerType::kAnsible},
                                                  {"file", RunnerType::kData}};
  const auto type = aliases.contains(word) ? aliases.at(word) : from_name<RunnerType>(word);
  if (word.empty()) {
    fields.error("type", "this runner has no type", "add type: shell, ansible-local or data");
  } else if (!type) {
    Strings types = names_of(RunnerType{});
    std::ranges::move(built_in_names(), std::back_inserter(types));
    fields.error("type", "unknown type", suggest(word, types));
  }
  Runner runner{.type = type.value_or(RunnerType::kShell)};
  fields.read("source", runner.input.source);
  runner.input.content = fields.text("content");
  fields.read("with", runner.input.with);
  fields.read("destination", runner.destination);
  runner.args = read_args(fields);
  runner.mode = read_mode(fields, "mode");
  fields.read("owner", runner.owner);
  fields.read("group", runner.group);
  runner.input.source = beside(fields.origin(), runner.input.source);
  for (std::string& path : runner.input.with) path = beside(fields.origin(), path);
  return runner;
}

Runner parse_runner(Fields& fields) {
  const std::string type = lower_case(trim(fields.text("type").value_or("")));
  Runner runner = find_name(type, built_in_names()) ? parse_built_in(type, fields)
                                                    : parse_own_runner(fields, type);
  runner.origin = fields.origin();
  fields.read("name", runner.name);
  if (const auto policy = read_choice<RunPolicy>(fields, "run")) runner.run = policy;
  runner.phase = read_choice<Phase>(fields, "phase").value_or(runner.phase);
  fields.read("timeout", runner.timeout);
  fields.read("retries", runner.retries);
  fields.read("optional", runner.optional);
  fields.read("reboot", runner.reboot);
  for (const Yaml& item : fields.list("secrets")) {
    Fields entry = fields.nested(item, "an entry of secrets");
    SecretUse& use = runner.secrets.emplace_back();
    entry.read("secret", use.secret);
    entry.read("variable", use.variable);
    entry.read("file", use.file);
    use.file = tidy_path(use.file);
  }
  return runner;
}

Mount parse_mount(Fields& fields) {
  Mount mount{.origin = fields.origin()};
  fields.read("server_ip", mount.server_ip);
  fields.read("remote_mount", mount.remote_mount);
  fields.read("local_mount", mount.local_mount);
  fields.read("fs_type", mount.fs_type);
  fields.read("optional", mount.optional);
  fields.read("timeout", mount.timeout);
  Strings written;
  fields.read("mount_options", written);
  Strings options;
  for (const std::string& option : split(join(written, ","), ",\n"))
    options.push_back(trim(option));
  std::erase(options, "");
  mount.mount_options = join(options, ",");

  mount.local_mount = tidy_path(mount.local_mount);
  mount.fs_type = lower_case(mount.fs_type);
  if (mount.fs_type == "managed_lustre") mount.fs_type = "lustre";
  if (mount.fs_type == "gcsfuse") {
    mount.server_ip.clear();
    if (mount.remote_mount.starts_with("gs://")) mount.remote_mount.erase(0, 5);
  } else if (mount.fs_type == "lustre" && !mount.remote_mount.empty()) {
    mount.remote_mount = "/" + mount.remote_mount;
  }
  mount.remote_mount = tidy_path(mount.remote_mount);
  return mount;
}

}  // namespace

std::vector<Runner> parse_runners(Fields& parent, const std::string& key,
                                  const std::string& text_name) {
  std::vector<Runner> runners;
  if (const Yaml script = parent.get(key); script && script->kind == Kind::kScalar) {
    if (trim(script->text).empty()) return runners;
    return {{.input = {.content = script->text, .fallback_name = text_name},
             .origin = parent.origin().at(key)}};
  }
  for (const Yaml& item : parent.list(key)) {
    if (item->kind == Kind::kScalar) {
      parent.diagnostics().error(
          {parent.origin().file, item->position}, "a runner must be a mapping",
          "write {type: shell, source: FILE} or {type: shell, content: TEXT}");
      continue;
    }
    Fields fields = parent.nested(item, "a runner");
    runners.push_back(parse_runner(fields));
  }
  return runners;
}

std::vector<Mount> parse_mounts(Fields& parent, const std::string& key) {
  std::vector<Mount> mounts;
  for (const Yaml& item : parent.list(key)) {
    Fields fields = parent.nested(item, "a network_storage entry");
    mounts.push_back(parse_mount(fields));
  }
  return mounts;
}

Scope parse_scope(Fields& parent, const std::string& owner) {
  return {parse_mounts(parent), parse_runners(parent, "startup_script", owner + ".startup_script")};
}

std::optional<int> read_mode(Fields& fields, const std::string& key) {
  std::string digits;
  fields.read(key, digits);
  if (digits.empty()) return std::nullopt;
  const auto mode = parse_number<int>(digits.starts_with("0o") ? digits.substr(2) : digits, 8);
  if (mode && *mode >= 0 && *mode <= 07777) return mode;
  fields.error(key, key + " must be octal, as for chmod", "write it like 0644");
  return std::nullopt;
}

std::string beside(const Origin& origin, const std::string& path) {
  if (path.empty() || path.starts_with('/') || path.starts_with("gs://")) return path;
  return (fs::path(origin.file).parent_path() / path).string();
}

}  // namespace slurmboot
