#include "base/json.h"
#include "manifest/audience.h"
#include "manifest/manifest.h"
#include "manifest/shell_words.h"
#include "manifest/validate.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

std::string mistakes_in(const std::string& yaml) {
  Diagnostics diagnostics;
  const Cluster cluster = parse_cluster(yaml, "c.yaml", diagnostics);
  if (diagnostics.errors().empty()) validate(cluster, diagnostics);
  return errors_in(diagnostics);
}

TEST(ClusterFile, EachMistakeHasItsPlaceCauseAndRemedy) {
  const std::string pair = "controller:\n  hosts: [a, b]\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"name: a\nrunner: []\n",
       "c.yaml:2:1: a cluster file has no key runner; did you mean runners?"},
      {"name: a\nname: b\n", "c.yaml:2:1: name is already set on line 1"},
      {"name: \"abc\nrunners: []\n", "c.yaml:1:7: this quote is never closed"},
      {"name: a\n---\nname: b\n", "c.yaml:3:1: a second YAML document"},
      {"login:\n\tstartup_script: x\n", "indent with spaces"},
      {"login: {startup_script:x}\n", "put a space after the colon"},
      {",", "c.yaml:1:1: this is not YAML"},
      {"x-a: &a [*a]\n", "inside its own anchor"},
      {"name: caf\xE9\n", "c.yaml:1:7: this value is not UTF-8"},
      {"name: " + std::string(70, '[') + std::string(70, ']'), "nested deeper than 64"},
      {"- a\n", "must be a mapping"},
      {"# nothing\n", "c.yaml: the file is empty"},
      {"```yaml\nname: a\n```\n", "remove the ``` lines"},
      {"\nname:\xC2\xA0hpc\nlogin:\n", "line 2 has a no-break space"},
      {"install_ansible: maybe\n", "neither true nor false"},
      {"runners: [x.sh]\n", "write {type: shell, source: FILE}"},
      {"runners: [{type: shel}]\n", "did you mean shell?"},
      {"runners: [{type: shell, timeout: 5m}]\n", "whole number"},
      {"runners: [{type: data, mode: 999}]\n", "must be octal"},
      {"runners: [{type: shell, args: \"a 'b\"}]\n", "a single quote is never closed"},
      {"runners: [{type: data, content: x}]\n", "needs a destination"},
      {"runners: [{type: shell, destination: x, reboot: true, run: every_boot}]\n",
       "never let the node come up"},
      {"network_storage: [{server_ip: s, remote_mount: /a, local_mount: /a}]\n"
       "runners: [{type: data, destination: /a/x, phase: before_mounts}]\n",
       "c.yaml:2:24: the mount on /a would hide"},
      {"network_storage: [{server_ip: s, remote_mount: /a, local_mount: /a, mount_options: a b}]\n",
       "fstab cannot take"},
      {"network_storage: [{server_ip: -oX, remote_mount: /a, local_mount: /a}]\n",
       "server_ip must be"},
      {"network_storage: [{server_ip: $controller, remote_mount: /a, local_mount: /a}]\n",
       "exactly one controller"},
      {pair, "need a shared /var/spool/slurm"},
      {pair, "need an external database"},
      {"controller: {cloudsql: {user: u, password: p}}\n", "must hold no password"},
      {"controller: {slurm_conf: {Prolog: \"a\\nInclude /x\"}}\n", "holds a line break"},
      {"controller: {slurm_conf: {clusterNAME: x}}\n", "is set by slurmboot"},
      {"controller: {allowed_networks: ['*']}\n", "not a network"},
      {"nodesets: [{name: a-b}]\n", "lower-case letters and digits"},
      {"nodesets: [{name: t, node_count_static: 3, tpu: {node_type: v4-16}}]\n", "multiples of 2"},
      {"nodesets: [{name: t, feature: f}]\npartitions: [{partition_name: p, partition_nodeset: "
       "t}]\n",
       "list it in partition_nodeset_dyn"},
      {"nodesets: [{name: a, node_count_static: 1}]\n"
       "partitions: [{partition_name: p, partition_nodeset: a, enable_job_exclusive: true}]\n",
       "has static nodes"},
  };
  for (const auto& [yaml, message] : cases)
    EXPECT_THAT(mistakes_in(yaml), HasSubstr(message)) << yaml;
}

TEST(ClusterFile, AnAliasBombIsRefused) {
  std::string yaml = "x-0: &a0 [x, x]\n";
  for (int level = 1; level < 40; ++level)
    yaml += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  EXPECT_THAT(mistakes_in(yaml), HasSubstr("over a million values"));
}

TEST(ClusterFile, ReadsTheSameHoweverItWasSavedOrTyped) {
  const std::string clean =
      "runners:\n  - type: data\n    destination: /x\n    mode: '0644'\n    optional: true\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& variant :
       {replace_all(clean, "\n", "\r\n"), "\xEF\xBB\xBF" + clean, utf16, "---\n" + clean + "---\n",
        replace_all(clean, "'0644'", "644"), replace_all(clean, "'0644'", "0o644"),
        clean + "    owner:\nlogin:\n",
        std::string("runners: {type: FILE, destination: /x, mode: 0644, optional: Yes}"),
        std::string("x-base: &b {type: data, mode: 600}\nrunners: [{<<: *b, mode: 644, "
                    "destination: /x, optional: on}]")}) {
    EXPECT_EQ(json_of(cluster_from(variant)), json_of(cluster_from(clean))) << variant;
  }
  EXPECT_EQ(cluster_from(clean).all.runners[0].mode, 0644);
}

TEST(ShellWords, SplitsAsAShellDoesAndExpandsNothing) {
  EXPECT_THAT(shell_words(R"(a  'b c'd "e \"f\" \x $g" h\ i '' * #j)"),
              ElementsAre("a", "b cd", R"(e "f" \x $g)", "h i", "", "*", "#j"));
  EXPECT_THAT(shell_words("a \\\n  b\n"), ElementsAre("a", "b"));
}

Strings sources_for(const Cluster& cluster, const Audience& audience) {
  Strings sources;
  for (const Mount& mount : mounts_for(cluster, audience))
    sources.push_back(mount.server_ip + mount.local_mount);
  return sources;
}

TEST(Audience, DefaultMountsYieldAndStateStaysOnControllers) {
  const std::string storage =
      "network_storage:\n  - {server_ip: a, remote_mount: /x, local_mount: /home}\n"
      "  - {server_ip: b, remote_mount: /y, local_mount: /var/spool/slurm}\n";
  const Cluster single = cluster_from(storage + "controller:\n");
  EXPECT_THAT(sources_for(single, {Role::kLogin}), ElementsAre("a/home", "$controller/opt/apps"));
  EXPECT_THAT(
      sources_for(cluster_from(storage + "controller: {hosts: [p, q]}"), {Role::kController}),
      ElementsAre("a/home", "b/var/spool/slurm"));
  EXPECT_THAT(
      sources_for(cluster_from("controller:\nenable_default_mounts: false"), {Role::kCompute}),
      IsEmpty());
}

}  // namespace
}  // namespace slurmboot
