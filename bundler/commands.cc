#include "bundler/commands.h"

#include "base/json.h"
#include "base/log.h"
#include "base/program.h"
#include "bundler/compare.h"
#include "bundler/inspect.h"
#include "bundler/pack.h"
#include "bundler/publish.h"
#include "cloud/startup_script.h"
#include "cloud/bundle_source.h"
#include "manifest/yaml_reader.h"
#include "bundler/input.h"

namespace slurmboot {
namespace {

/// Cloud Storage as the admin. Nothing is contacted until it is used.
struct Storage {
  explicit Storage(const char* role)
      : store(credentials, {.role = role, .waits_for_objects = false}) {}

  HttpClient http;
  Credentials credentials{http, Credentials::Kind::kAdmin};
  ObjectStore store;
};

void report(const BundleOptions& options, const Json& json, const std::string& text) {
  print(options.json ? to_text(json, 2) + "\n" : text);
}

/// Outputs are replaced by rename, which must never happen to an input, a device or a directory.
void check_output(const BundleOptions& options, const std::string& path) {
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    throw InputError("cannot write {}: its directory does not exist", path);
  }
  if (!fs::exists(path)) return;
  const auto is_it = [&](const std::string& input) { return !input.empty() && fs::equivalent(path, input); };
  if (!fs::is_regular_file(path) || is_it(options.cluster_file) || is_it(options.blueprint.file) ||
      std::ranges::any_of(options.blueprint.output_files, is_it)) {
    throw InputError(
        "will not replace {}, which is an input or not a plain file; choose another name", path);
  }
}

int check_or_build(const BundleOptions& options) {
  Input input(options);
  Cluster& cluster = input.cluster;
  std::vector<Sources>& sources = input.sources;
  Json json = input.report();
  const bool usable = input.announce();
  if (options.command == BundleOptions::Command::kImport) {
    report(options, json, input.cluster_file());
    return usable ? kExitDone : kExitBadInput;
  }
  if (!usable || options.command == BundleOptions::Command::kCheck) {
    report(options, json,
           usable ? fmt::format("ok: runners {}, nodesets {}, partitions {}\n", sources.size(),
                                cluster.nodesets.size(), cluster.partitions.size())
                  : "");
    return usable ? kExitDone : kExitBadInput;
  }

  check_output(options, options.output);
  Storage storage("roles/storage.objectUser");
  std::optional<Publisher> publisher;
  if (!options.upload.empty()) {
    check_output(options, options.script);
    publisher.emplace(storage.store, ObjectName::parse(options.upload));
  }
  const Manifest manifest = pack(cluster, std::move(sources), options.output);
  json.update({{"bundle", options.output}, {"digest", manifest.digest}});
  std::string text = fmt::format("wrote {} ({}), digest {}\n", options.output,
                                 format_size(archive_size(manifest)), manifest.digest);
  if (publisher) {
    const ObjectName prefix = ObjectName::parse(options.upload);
    const Channel channel = publisher->publish(options.output, manifest.digest);
    replace_file(options.script, startup_script(prefix, channel), {0755});
    json.update({{"channel", prefix.url()}, {"script", options.script}});
    text += fmt::format(
        "{} now points at it; running nodes take it when you run `agent` on them.\n"
        "To have a VM boot from it:\n"
        "  gcloud compute instances add-metadata VM --metadata-from-file startup-script={}\n",
        prefix.url(), shell_quote(options.script));
  }
  report(options, json, text);
  return kExitDone;
}

}  // namespace

int run_bundle_command(const BundleOptions& options) {
  if (options.bundles.empty()) return check_or_build(options);
  Storage storage("roles/storage.objectViewer");
  const Archive first = BundleSource(options.bundles.front()).open(storage.store);
  if (options.command == BundleOptions::Command::kInspect) {
    first.verify();
    report(options, bundle_report(first.manifest()), describe_bundle(first.manifest()));
  } else {
    const auto changes = compare(first, BundleSource(options.bundles.back()).open(storage.store));
    report(options, changes_report(changes), describe_changes(changes));
  }
  return kExitDone;
}

}  // namespace slurmboot
