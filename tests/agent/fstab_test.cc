#include "agent/storage/fstab.h"

#include "agent/storage/exports.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

TEST(Fstab, AnEntryComesBackAsItWentIn) {
  const FstabEntry entry{"s:/a b\\040", "/m #\t\"x", "nfs", "hard,nofail", "hpc"};
  EXPECT_THAT(parse_fstab(entry.line()), ElementsAre(entry));
}

TEST(Fstab, OnlyTheOwnersLineChanges) {
  const FstabEntry ours{"s:/a", "/a", "nfs", "hard", "hpc"};
  const std::string others =
      "# s:/a /a nfs x-slurmboot=hpc\r\ns:/a /a nfs x-slurmboot=hpc2 0 0\nnonsense\n\n";
  EXPECT_EQ(with_entry(others + "last", "hpc", "/a", ours), others + "last\n" + ours.line());
  EXPECT_EQ(with_entry(ours.line() + others, "hpc", "/a", std::nullopt), others);
}

TEST(Exports, TheDefaultNetworkIsTheSubnet) {
  EXPECT_EQ(network_of("10.80.17.10", "255.255.240.0"), "10.80.16.0/20");
  EXPECT_THAT(error_of([] { network_of("10.0.0.1", ""); }), HasSubstr("set allowed_networks"));
}

}  // namespace
}  // namespace slurmboot
