#include "bundler/input.h"

#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "bundler/blueprint/yaml_writer.h"
#include "bundler/flags.h"
#include "bundler/names.h"
#include "manifest/parse.h"
#include "manifest/validate.h"
#include "manifest/yaml_json.h"

namespace slurmboot {
namespace {

Json json_of(const Diagnostic& finding) {
  return {{"file", finding.origin.file},
          {"line", finding.origin.position.line},
          {"column", finding.origin.position.column},
          {"message", finding.message},
          {"remedy", finding.remedy}};
}

void announce_all(const std::map<std::string, Diagnostic>& obstacles, std::string message) {
  for (const auto& [name, obstacle] : obstacles) message += "\n  " + obstacle.text();
  if (!obstacles.empty()) log::error("{}", message);
}

}  // namespace

Input::Input(const BundleOptions& options) {
  const std::string& file =
      options.blueprint.file.empty() ? options.cluster_file : options.blueprint.file;
  if (file.empty() && options.flags.empty()) {
    throw InputError(
        "nothing to bundle; give --cluster, --blueprint, --shell, --ansible, --file or --mount, or "
        "see bundle --help");
  }
  Diagnostics found;
  try {
    if (!options.blueprint.file.empty()) {
      blueprint_.emplace(options.blueprint, diagnostics_);
      cluster =
          parse_cluster(blueprint_->with_placeholders(Converted::Paths::kAbsolute), file, found);
    } else if (!file.empty()) {
      cluster = parse_cluster(read_file(file, kMaxYamlBytes), file, found);
    }
  } catch (const Error& error) {
    diagnostics_.error({}, error.what(), "check the file");
  }
  apply_flags(options.flags, cluster, found);
  name_runners(cluster, found);
  validate(cluster, found);
  std::vector<fs::path> outputs{options.output};
  if (!options.upload.empty()) outputs.emplace_back(options.script);
  sources = collect(cluster, outputs, found);
  diagnostics_.adopt(found, [&](const Diagnostic& finding) {
    return !blueprint_ || !blueprint_->is_about_placeholder(finding);
  });
}

bool Input::announce() const {
  for (const Diagnostic& warning : diagnostics_.warnings()) log::warn("{}", warning.text());
  for (const Diagnostic& error : diagnostics_.errors()) log::error("{}", error.text());
  const Obstacles obstacles = blueprint_ ? blueprint_->obstacles() : Obstacles();
  announce_all(obstacles.missing, "nodes need these values, which are missing:");
  announce_all(
      obstacles.unsupported,
      "slurmboot does not carry out these settings; to build without one, pass --waive NAME:");
  return diagnostics_.errors().empty() && obstacles.missing.empty() &&
         obstacles.unsupported.empty();
}

Json Input::report() const {
  Json report{{"errors", Json::array()}, {"warnings", Json::array()}};
  for (const Diagnostic& error : diagnostics_.errors()) report["errors"].push_back(json_of(error));
  for (const Diagnostic& warning : diagnostics_.warnings())
    report["warnings"].push_back(json_of(warning));
  const Obstacles obstacles = blueprint_ ? blueprint_->obstacles() : Obstacles();
  for (const auto& [key, list] :
       {std::pair{"missing", &obstacles.missing}, {"unsupported", &obstacles.unsupported}}) {
    report[key] = Json::array();
    for (const auto& [name, obstacle] : *list) {
      report[key].push_back(name);
      report["remedies"][name] = obstacle.remedy;
    }
  }
  report["cluster"] = blueprint_ ? json_of(blueprint_->cluster()) : Json::object();
  return report;
}

std::string Input::cluster_file() {
  if (!blueprint_ || !diagnostics_.errors().empty()) return "";
  std::string text;
  for (const auto& [name, obstacle] : blueprint_->obstacles().unsupported)
    text += fmt::format("# Not carried over: {}\n", to_text(Json(name)));
  return text + write_yaml(blueprint_->with_placeholders(Converted::Paths::kAsSeen));
}

}  // namespace slurmboot
