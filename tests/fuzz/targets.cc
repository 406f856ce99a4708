#include "tests/fuzz/targets.h"

#include <sys/mman.h>

#include <algorithm>

#include "agent/slurm/config.h"
#include "agent/storage/fstab.h"
#include "base/host_list.h"
#include "base/json.h"
#include "base/sha256.h"
#include "bundler/blueprint/convert.h"
#include "bundler/blueprint/yaml_writer.h"
#include "bundler/names.h"
#include "cloud/signing.h"
#include "manifest/archive.h"
#include "manifest/parse.h"
#include "manifest/shell_words.h"
#include "manifest/validate.h"
#include "manifest/yaml_json.h"

namespace slurmboot {
namespace {

constexpr const char* kCluster = R"(name: hpc
runners: [{type: shell, content: "true", args: "a 'b c'", secrets: {secret: s, file: /run/s}}, {type: docker}]
network_storage: [&a {server_ip: 10.0.0.2, remote_mount: /a, local_mount: /home}]
controller: {slurm_conf: {MinJobAge: 5}, network_storage: {<<: *a, local_mount: /x}, prolog_scripts: {filename: p, content: x}}
nodesets:
  - {name: cpu, node_count_static: 2, instance_template: t, node_conf: {CPUs: 2, RealMemory: 9}, gpu: {count: 1}}
  - {name: tpu, node_count_dynamic_max: 4, tpu: {node_type: v4-16}}
partitions: [{partition_name: p, partition_nodeset: cpu}, {partition_name: t, partition_nodeset_tpu: tpu}]
)";

constexpr const char* kBlueprint =
    R"yaml(vars: {deployment_name: hpc, a: [x, {k: 7}], b: '$(merge(vars.a[1], {j = "${vars.a[0]}"}))'}
deployment_groups:
- modules:
  - {id: fs, source: file-system/nfs-server, settings: {local_mounts: [/a]}}
  - id: s
    source: startup-script
    settings:
      docker: {enabled: true}
      runners: '$(flatten([fs.mount_runner, concat([{type = "data", destination = "/x", content = jsonencode(vars.b)}])]))'
  - {id: n, source: nodeset, use: [s], settings: {node_count_static: '((var.b.k == 7 ? 0 : 1))'}}
  - {id: p, source: partition, use: [n], settings: {partition_name: p}}
  - {id: c, source: controller, use: [p, fs], settings: {slurm_conf_template: "A=1\n{x}", login_startup_script: '\$(a) $(p.partitions[0].partition_name)'}}
)yaml";

void expect(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

void require_clean(const Diagnostics& diagnostics) {
  if (!diagnostics.errors().empty()) throw InputError("{}", diagnostics.errors().front().text());
}

Cluster valid_cluster(const std::string& text) {
  Diagnostics diagnostics;
  Cluster cluster = parse_cluster(text, "c.yaml", diagnostics);
  name_runners(cluster, diagnostics);
  validate(cluster, diagnostics);
  require_clean(diagnostics);
  return cluster;
}

void render(const Cluster& cluster) {
  const bool is_small = std::ranges::all_of(
      cluster.nodesets, [](const Nodeset& it) { return it.node_count() < 1000; });
  if (!cluster.controller || !is_small) return;
  for (const std::string& line :
       split(make_config(cluster, "hpc", {{24, 11}}, {}).files.at("slurm.conf"), "\n")) {
    expect(line.starts_with('#') || is_word(line.substr(0, line.find('=')), "_"),
           "each line of slurm.conf is a setting");
  }
}

void cluster_file(const std::string& text) {
  const Manifest manifest = Manifest::of(valid_cluster(text));
  expect(Manifest::of(Manifest::parse(manifest.text).cluster).text == manifest.text,
         "a manifest reads back the same");
  render(manifest.cluster);
}

void manifest(const std::string& text) { render(Manifest::parse(text).cluster); }

void blueprint(const std::string& text) {
  const UniqueFd file(::memfd_create("blueprint", MFD_CLOEXEC));
  write_at(file, 0, text, "blueprint");
  Diagnostics diagnostics;
  Converted converted({.file = fmt::format("/proc/self/fd/{}", file.get())}, diagnostics);
  const Yaml tree = converted.with_placeholders(Converted::Paths::kAsSeen);
  Diagnostics ignored;
  validate(parse_cluster(tree, "b.yaml", ignored), ignored);
  require_clean(diagnostics);
  if (!ignored.errors().empty()) return;
  const Yaml again = read_yaml(write_yaml(tree), "c.yaml", RepeatedKeys::kAllow, diagnostics);
  expect(again && to_text(json_of(again)) == to_text(json_of(tree)),
         "an imported file reads back the same");
}

std::string archive_of(const Manifest& manifest) {
  const UniqueFd file(::memfd_create("archive", MFD_CLOEXEC));
  write_archive(manifest, [](const Chunk&) { return "frame"; }, file, "archive");
  return read_at(file, 0, size_of(file), "archive");
}

void archive(const std::string& bytes) {
  const Archive read("archive", bytes.substr(0, Archive::kHeadBytes), bytes.size(),
                     [&](uint64_t offset, uint64_t length) {
                       return offset < bytes.size() ? bytes.substr(offset, length) : "";
                     });
  expect(archive_of(read.manifest()) == bytes,
         "every byte of an archive follows from its manifest");
}

void listing(const std::string& text) {
  std::string rest = text;
  const std::vector<Entry> entries = read_listing([&] { return std::exchange(rest, {}); }, 1);
  for (const Entry& entry : entries) {
    expect(!entry.path.starts_with('/') && !std::ranges::contains(split(entry.path, "/"), ".."),
           "a path stays below its destination");
    for (const Entry& other : entries) {
      const bool is_below =
          other.path.starts_with(entry.path + "/") || (entry.path.empty() && !other.path.empty());
      expect(!is_below || entry.kind == Entry::Kind::kDirectory,
             "nothing lies below a link or a file");
    }
  }
}

void host_list(const std::string& text) {
  const Strings names = expand_hosts(text);
  if (names.size() > 5000 || !std::ranges::all_of(names, [](const std::string& it) {
        return is_word(it, "-_.") && it.size() < 200;
      }))
    return;
  const Strings again = expand_hosts(compress_hosts(names));
  expect(std::set(again.begin(), again.end()) == std::set(names.begin(), names.end()),
         "a host list reads back the same");
}

void words(const std::string& text) {
  const Strings found = shell_words(text);
  Strings quoted;
  for (const std::string& word : found) quoted.push_back(shell_quote(word));
  expect(shell_words(join(quoted, " ")) == found, "quoted words read back the same");
}

void fstab(const std::string& text) {
  if (text.contains('\0')) throw InputError("no path holds a NUL");
  const FstabEntry ours{"server:/" + text, tidy_path("/" + text), "nfs", "hard", "fuzz"};
  std::vector<FstabEntry> entries = parse_fstab(text);
  std::erase_if(entries, [&](const FstabEntry& it) {
    return it.owner == ours.owner && it.target == ours.target;
  });
  entries.push_back(ours);
  expect(parse_fstab(with_entry(text, ours.owner, ours.target, ours)) == entries,
         "one line is added, and no other changes");
}

void channel(const std::string& text) {
  const Channel read = Channel::parse(text, "channel");
  read.require_readable("channel");
  expect(succession_of(read.current.key, read.key_changes).size() == 1,
         "no key change can be forged");
  expect(Channel::parse(read.text(), "channel").text() == read.text(),
         "a channel reads back the same");
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const auto targets = [] {
    Cluster cluster = valid_cluster(kCluster);
    cluster.all.runners[0].payload.content = {{sha256("frame"), 0, 5, 5}};
    const Manifest sample = place_chunks(cluster);
    const std::string digest = sha256("");
    const std::vector<Entry> entries{{Entry::Kind::kDirectory},
                                     {Entry::Kind::kDirectory, "a"},
                                     {Entry::Kind::kFile, "a/b", 1, digest},
                                     {Entry::Kind::kSymlink, "c", 0, "/etc"},
                                     {Entry::Kind::kFile, "cd", 0, digest}};
    const Release release{digest, {{"x86_64", {digest, "1"}}}, digest, digest + digest};
    return std::map<std::string, FuzzTarget>{
        {"archive", {archive, {archive_of(sample)}}},
        {"blueprint", {blueprint, {kBlueprint}}},
        {"channel",
         {channel,
          {Channel{.current = release,
                   .candidate = release,
                   .key_changes = {{digest, digest, digest + digest}}}
               .text()}}},
        {"cluster", {cluster_file, {kCluster}}},
        {"fstab",
         {fstab, {"# c\nUUID=1 / ext4 defaults 0 1\ns:/a\\040b /m nfs hard,x-slurmboot=k 0 0"}}},
        {"hosts", {host_list, {"a-[0-3,007],b9 c[10-12]x"}}},
        {"listing", {listing, {write_listing(entries)}}},
        {"manifest", {manifest, {sample.text}}},
        {"words", {words, {R"(a 'b c' "d\"e" f\ g '')"}}}};
  }();
  return targets;
}

bool accepts(const FuzzTarget& target, const std::string& input) {
  try {
    target.run(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace slurmboot
