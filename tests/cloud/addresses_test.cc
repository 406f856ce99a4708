#include "cloud/bundle_source.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

TEST(ObjectName, KeepsUsersTextOutOfTheUrlsStructure) {
  EXPECT_EQ((ObjectName::parse("gs://b//a b/?x#/") / "current").api_path(),
            "/storage/v1/b/b/o/a%20b%2F%3Fx%23%2Fcurrent");
  EXPECT_EQ(channel_object(ObjectName::parse("gs://b")).url(), "gs://b/current");
  for (const char* bad : {"gs://", "gs://B?x/y", "https://b/x", "gs://b/x\ny"}) {
    EXPECT_THAT(error_of([&] { ObjectName::parse(bad); }), HasSubstr("gs://BUCKET/PREFIX")) << bad;
  }
}

TEST(BundleSource, OneBundleOfAChannelBelongsToThatChannel) {
  EXPECT_EQ(BundleSource("gs://b/p/bundles/" + std::string(64, 'a') + ".bundle").lineage(),
            "gs://b/p");
  EXPECT_EQ(BundleSource("gs://b/p/").lineage(), "gs://b/p");
  EXPECT_EQ(BundleSource("/a/../x.bundle").lineage(), "/x.bundle");
}

TEST(Channel, NamesItsAgentInEveryFormatAndRefusesPaths) {
  const std::string agents =
      R"("agents": {"x86_64": {"build_id": "1", "sha256": ")" + std::string(64, 'a') + "\"}}";
  EXPECT_EQ(
      Channel::parse(R"({"format": 9, )" + agents + "}", {}).current.agents.at("x86_64").build_id,
      "1");
  EXPECT_THAT(
      error_of([&] { Channel::parse(R"({"format": 1, "bundle": "../x", )" + agents + "}", {}); }),
      HasSubstr("damaged"));
}

}  // namespace
}  // namespace slurmboot
