#include "agent/slurm/reason.h"
#include "agent/slurm/retirement.h"
#include "base/host_list.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

TEST(HostList, ExpandsAndCompresses) {
  EXPECT_THAT(expand_hosts("a-[8-10,007],b c[1]x"),
              ElementsAre("a-8", "a-9", "a-10", "a-007", "b", "c1x"));
  EXPECT_EQ(compress_hosts({"a-10", "b", "a-9", "a-0", "a-007", "a-9"}), "a-007,a-[0,9-10],b");
  for (const char* bad : {"a[1", "a]", "a[]", "a[2-1]", "a[x]", "a[1][2]", "a[0-99999999]"}) {
    EXPECT_THAT(error_of([&] { expand_hosts(bad); }), HasSubstr("not a host list")) << bad;
  }
}

TEST(SlurmNodes, FreeTextIsNeverTakenForFields) {
  const SlurmNode node = parse_nodes(
                             "NodeName=n0 Arch=x86_64\n   State=DOWN+CLOUD+POWERED_DOWN Weight=1\n"
                             "   Reason=a: exit 7 State=IDLE [slurmboot 0123] [root@1700000000]\n"
                             "   Comment=BootTime=5\n")
                             .at("n0");
  EXPECT_TRUE(node.is_off() && node.is("DOWN") && node.boot_time == 0);
  EXPECT_EQ(node.reason_time, 1700000000);
  EXPECT_EQ(Reason::parse(node.reason + " : ResumeTimeout reached")->bundle, "0123");
  EXPECT_EQ(Reason::parse(node.reason)->step(), "a");
}

TEST(Retirement, FindsTheNodesThatAConfigurationDrops) {
  EXPECT_THAT(leaving_nodes("NodeName=a-[0-2] CPUs=1\nNodeName=b-0 CPUs=1\nNodeName=c-0\n",
                            "NodeName=a-[0-1] CPUs=1\nNodeName=c-[0-5]\n"),
              ElementsAre("a-2", "b-0"));
}

}  // namespace
}  // namespace slurmboot
