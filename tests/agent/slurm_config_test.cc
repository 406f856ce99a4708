#include "agent/slurm/accounting.h"
#include "agent/slurm/config.h"
#include "agent/slurm/hardware.h"
#include "agent/slurm/node_health.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

constexpr const char* kNodesets = R"(
nodesets:
  - {name: gpu, node_count_static: 1, node_count_dynamic_max: 3, gpu: {count: 4}, node_conf: {CPUs: 48, RealMemory: 96000}}
  - {name: tpu, node_count_dynamic_max: 4, elastic: false, tpu: {node_type: v4-16}}
  - {name: extra, feature: extra}
)";

SlurmConfig config_of(const std::string& yaml, SlurmVersion version = {24, 11}) {
  return make_config(cluster_from(yaml + kNodesets), "hpc", {version}, {});
}

/// The words of the line that starts so.
Strings line_of(const std::string& yaml, const std::string& start,
                SlurmVersion version = {24, 11}) {
  for (const std::string& line : split(config_of(yaml, version).files.at("slurm.conf"), "\n")) {
    if (line.starts_with(start)) return split(line, " ");
  }
  return {};
}

Strings partition(const std::string& fields, SlurmVersion version = {24, 11}) {
  return line_of(
      "controller: {slurm_conf: {ResumeProgram: /x}}\npartitions: [{partition_name: p, " + fields +
          "}]",
      "PartitionName=p", version);
}

using testing::Contains;
using testing::IsSupersetOf;

TEST(Partition, HasSlurmGcpsDefaults) {
  EXPECT_THAT(partition("partition_nodeset: gpu"),
              ElementsAre("PartitionName=p", "DefCpuPerGPU=12", "DefMemPerCPU=2000",
                          "MaxTime=INFINITE", "Nodes=gpu", "ResumeTimeout=300", "State=UP",
                          "SuspendTime=300", "SuspendTimeout=120"));
  EXPECT_THAT(
      partition(
          "partition_nodeset_tpu: tpu, resume_timeout: null, suspend_time: -1, default: true"),
      IsSupersetOf(
          {"ResumeTimeout=600", "SuspendTimeout=240", "SuspendTime=INFINITE", "Default=YES"}));
}

TEST(Partition, PartitionConfWinsWhateverItsCase) {
  EXPECT_THAT(
      partition("partition_nodeset: gpu, partition_conf: {defcpupergpu: 3, RESUMETIMEOUT: 9, "
                "DefMemPerNode: 5, suspendtime: null, MaxTime: , AllowGroups: 'a#b'}"),
      ElementsAre("PartitionName=p", "AllowGroups=a\\#b", "DefMemPerNode=5", "Nodes=gpu",
                  "ResumeTimeout=9", "State=UP", "SuspendTimeout=120", "defcpupergpu=3"));
}

TEST(Config, FollowsTheVersion) {
  const std::string exclusive = "partition_nodeset_tpu: tpu, enable_job_exclusive: true";
  EXPECT_THAT(partition(exclusive, {23, 2}),
              IsSupersetOf({"OverSubscribe=EXCLUSIVE", "PowerDownOnIdle=YES"}));
  EXPECT_THAT(partition(exclusive, {22, 5}), Not(Contains("PowerDownOnIdle=YES")));
  const std::string mine = "controller: {slurm_conf: {slurmctldparameters: mine}}";
  EXPECT_THAT(line_of(mine, "slurmctldparameters", {23, 2}),
              ElementsAre("slurmctldparameters=mine,enable_configless,cloud_reg_addrs"));
  EXPECT_THAT(line_of(mine, "slurmctldparameters", {26, 5}),
              ElementsAre("slurmctldparameters=mine,enable_configless"));
  EXPECT_EQ(SlurmVersion::parse("slurm-wlm 22.05.8\n"), (SlurmVersion{22, 5}));
  EXPECT_THAT(error_of([] { SlurmVersion::parse("21.08"); }), HasSubstr("22.05 or later"));
}

TEST(Config, NeverPowersDownWhatNothingCanBringBack) {
  EXPECT_THAT(partition("partition_nodeset_dyn: extra"), Contains("SuspendTime=INFINITE"));
  const std::string partitions =
      "partitions: [{partition_name: p, partition_nodeset_tpu: tpu, enable_job_exclusive: true}]\n";
  EXPECT_THAT(line_of(partitions + "controller:", "SuspendExc"), ElementsAre("SuspendExcParts=p"));
  EXPECT_THAT(line_of(partitions + "controller:", "PartitionName"),
              Not(Contains("PowerDownOnIdle=YES")));
  EXPECT_THAT(line_of(partitions + "controller: {slurm_conf: {resumeprogram: /x}}", "SuspendExc"),
              ElementsAre("SuspendExcNodes=hpc-gpu-0"));
}

TEST(Config, OnlyPortsAndAuthRestartANewSlurmctld) {
  const auto mark = [](const std::string& settings, SlurmVersion version) {
    return config_of("controller: {slurm_conf: {" + settings + "}}", version).restart_mark;
  };
  EXPECT_NE(mark("SlurmdPort: 1", {24, 11}), mark("", {24, 11}));
  EXPECT_EQ(mark("PriorityType: priority/basic", {24, 11}), mark("", {24, 11}));
  EXPECT_NE(mark("PriorityType: priority/basic", {22, 5}), mark("", {22, 5}));
  EXPECT_EQ(mark("KillWait: 1", {22, 5}), mark("", {22, 5}));
}

std::string layout_of(const Machine& machine, const std::string& node_conf = "") {
  const Shape shape = shape_of(
      cluster_from("nodesets: {machine_type: x, node_conf: {" + node_conf + "}}").nodesets[0],
      &machine);
  return fmt::format("{}={}x{}x{} {}", shape.cpus(), shape.number("SocketsPerBoard"),
                     shape.number("CoresPerSocket"), shape.number("ThreadsPerCore"),
                     shape.number("RealMemory"));
}

TEST(Shape, IsDerivedFromTheMachine) {
  EXPECT_EQ(layout_of({"c2-standard-60", 60, 245760}), "60=2x15x2 238160");
  EXPECT_EQ(layout_of({"c2-standard-60", 60, 245760, 0, 1}), "30=2x15x1 238160");
  EXPECT_EQ(layout_of({"c3-standard-176", 176, 720896}), "176=4x22x2 699376");
  EXPECT_EQ(layout_of({"t2d-standard-8", 8, 32768, 0, 2}), "8=1x8x1 31408");
  EXPECT_EQ(layout_of({"n2-standard-32", 32, 131072, 0, 2, 8}), "16=2x4x2 126832");
  EXPECT_EQ(layout_of({"n1-standard-1", 1, 3840}), "1=1x1x1 3350");
}

TEST(Shape, NodeConfNeverLeavesALayoutThatDoesNotAddUp) {
  const Machine machine{"c2-standard-60", 60, 245760};
  EXPECT_EQ(layout_of(machine, "threadspercore: 1, RealMemory: 7"), "30=2x15x1 7");
  EXPECT_EQ(layout_of(machine, "SocketsPerBoard: 1"), "60=1x30x2 238160");
  EXPECT_EQ(layout_of(machine, "CPUs: 50"), "50=0x0x0 238160");
}

TEST(Hardware, MoreThanConfiguredIsFineAndLessIsNot) {
  const std::string detected =
      "NodeName=x CPUs=8 Boards=1 SocketsPerBoard=1 CoresPerSocket=4 ThreadsPerCore=2 "
      "RealMemory=900\nUpTime=0";
  EXPECT_THAT(hardware_faults({{{"cpus", "4"}, {"RealMemory", "900"}}, 1}, detected, 2), IsEmpty());
  EXPECT_THAT(hardware_faults({{{"ThreadsPerCore", "1"}, {"RealMemory", "901"}}}, detected, 0),
              ElementsAre("node_conf RealMemory is 901, but 900 detected",
                          "node_conf ThreadsPerCore is 1, but 2 detected"));
}

TEST(Database, ABadSecretIsNamedAndNotQuoted) {
  for (const char* secret :
       {"hunter2",
        R"({"server_ip": "h", "user": "u", "db_name": "d", "password": "hunter2\nX=1"})"}) {
    EXPECT_THAT(
        error_of([&] { Database::from_secret(secret, "name"); }),
        testing::AllOf(HasSubstr("the secret name has no usable"), Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace slurmboot
