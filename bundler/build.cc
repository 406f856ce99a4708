#include "bundler/build.h"

#include "base/json.h"
#include "base/sha256.h"
#include "bundler/admin.h"
#include "bundler/input.h"
#include "bundler/pack.h"
#include "bundler/publish.h"
#include "cloud/startup_script.h"
#include "manifest/archive.h"

namespace slurmboot {
namespace {

/// Outputs are replaced by rename, which must never happen to an input, a device or a directory.
void check_output(const BundleOptions& options, const std::string& path) {
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    throw InputError("cannot write {}: its directory does not exist", path);
  }
  if (!fs::exists(path)) return;
  const auto is_it = [&](const std::string& input) {
    return !input.empty() && fs::equivalent(path, input);
  };
  if (!fs::is_regular_file(path) || is_it(options.cluster_file) || is_it(options.blueprint.file) ||
      std::ranges::any_of(options.blueprint.output_files, is_it)) {
    throw InputError(
        "will not replace {}, which is an input or not a plain file; choose another name", path);
  }
}

/// Returns what to tell the user.
std::string publish(const BundleOptions& options, ChannelEditor& editor,
                    const std::string& digest) {
  const ObjectName& prefix = editor.prefix();
  const Release release = upload_release(editor.store(), prefix, options.output, digest);
  const Channel channel = options.stage ? editor.stage(release) : editor.publish(release);
  replace_file(options.script, startup_script(prefix, channel.current), {0755});
  if (options.stage) {
    return fmt::format(
        "It is staged in {0}; new nodes still get bundle {1}.\n"
        "Try it with `agent --rollout` on the controller, then run `bundle promote {0}`.\n",
        prefix.url(), short_digest(channel.current.bundle));
  }
  return fmt::format(
      "{} now points at it; running nodes take it when you run `agent` on them.\n"
      "To have a VM boot from it:\n"
      "  gcloud compute instances add-metadata VM --metadata-from-file startup-script={}\n",
      prefix.url(), shell_quote(options.script));
}

}  // namespace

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
  const Keys keys = keys_of(options);
  Admin admin(kStorageUser);
  // Before the build, so that bad credentials or keys fail at once.
  std::optional<ChannelEditor> editor;
  if (!options.upload.empty()) {
    check_output(options, options.script);
    editor.emplace(admin.store, ObjectName::parse(options.upload), keys).require_keys();
    if (options.stage) editor->before();
  }

  const Manifest manifest = pack(cluster, std::move(sources), options.output);
  if (keys.signer) {
    Channel signature{.current = {manifest.digest}};
    keys.signer->sign(signature.current);
    replace_file(options.output + kSignatureSuffix, signature.text(), {0644});
  }
  json.update({{"bundle", options.output}, {"digest", manifest.digest}});
  std::string text = fmt::format("wrote {} ({}), digest {}\n", options.output,
                                 format_size(archive_size(manifest)), manifest.digest);
  if (editor) {
    text += publish(options, *editor, manifest.digest);
    json.update({{"channel", editor->prefix().url()},
                 {"script", options.script},
                 {"staged", options.stage}});
  }
  report(options, json, text);
  return kExitDone;
}

}  // namespace slurmboot
