#include "bundler/inspect.h"

#include <fmt/core.h>

#include "base/json.h"
#include "manifest/archive.h"
#include "manifest/audience.h"

namespace slurmboot {
namespace {

std::string describe_mounts(const std::vector<Mount>& mounts) {
  std::string text;
  for (const Mount& mount : mounts) {
    text += fmt::format("  {:<14}{}{}{} on {}{}\n", mount.fs_type, mount.server_ip,
                        mount.server_ip.empty() ? "" : ":", mount.remote_mount, mount.local_mount,
                        mount.optional ? " (optional)" : "");
  }
  return text;
}

std::string describe_runner(const Runner& runner) {
  Strings words{runner.name};
  for (const std::string& word : runner.args) words.push_back(shell_quote(word));
  if (runner.destination.starts_with('/') && runner.destination != runner.name) {
    words.push_back("-> " + runner.destination);
  }
  Strings notes{format_size(runner.payload.bytes), name_of(runner.policy()), name_of(runner.phase)};
  if (runner.payload.files != 1) notes[0] += fmt::format(" in {} files", runner.payload.files);
  if (runner.optional) notes.emplace_back("optional");
  if (runner.reboot) notes.emplace_back("reboots");
  return fmt::format("  {:<14}{} ({})\n", name_of(runner.type), join(words, " "),
                     join(notes, ", "));
}

}  // namespace

std::string describe_bundle(const Manifest& manifest) {
  const Cluster& cluster = manifest.cluster;
  std::string text = fmt::format(
      "bundle {} ({})\n{}{}\n", manifest.digest, format_size(archive_size(manifest)),
      cluster.name.empty() ? "" : "cluster " + cluster.name + ": ",
      cluster.controller ? "the whole node, Slurm included" : "runners and mounts only");
  for (const Audience& audience : audiences_of(cluster)) {
    const Scope& scope = *own_scope(cluster, audience);
    std::string lines = describe_mounts(scope.network_storage);
    for (const Runner& runner : scope.runners) lines += describe_runner(runner);
    if (!lines.empty() || !audience.group.empty()) text += audience.label() + "\n" + lines;
  }
  for (const Partition& partition : cluster.partitions) {
    text += fmt::format("partition {}{}: {}\n{}", partition.partition_name,
                        partition.is_default ? " (default)" : "", join(partition.nodesets(), ", "),
                        describe_mounts(partition.network_storage));
  }
  return text;
}

Json bundle_report(const Manifest& manifest) {
  Json report = Json::parse(manifest.text);
  report["digest"] = manifest.digest;
  report["size"] = archive_size(manifest);
  return report;
}

}  // namespace slurmboot
