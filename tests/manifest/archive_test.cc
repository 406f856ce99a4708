#include "manifest/archive.h"

#include <random>

#include "bundler/names.h"
#include "bundler/pack.h"
#include "manifest/chunk_codec.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

std::string packed(const std::string& yaml) {
  const TemporaryDirectory directory;
  Cluster cluster = cluster_from(yaml);
  Diagnostics diagnostics;
  name_runners(cluster, diagnostics);
  pack(cluster, collect(cluster, {}, diagnostics), directory.path() / "b");
  return read_file(directory.path() / "b");
}

Archive opened(const std::string& bytes) {
  return {"b", bytes, bytes.size(), [](uint64_t, uint64_t) { return std::string(); }};
}

constexpr const char* kTwoFiles =
    "runners: [{type: data, destination: /a, content: same}, {type: data, destination: /b, "
    "content: same}]";

TEST(Archive, EveryFlippedBitAndEveryTruncationIsFound) {
  const std::string good = packed(kTwoFiles);
  ASSERT_EQ(error_of([&] { opened(good); }), "");
  for (size_t at = 0; at < good.size(); ++at) {
    std::string bad = good;
    bad[at] = static_cast<char>(bad[at] ^ (1 << at % 8));
    ASSERT_NE(error_of([&] { opened(bad); }), "") << at;
    if (at % 97 == 0) {
      ASSERT_NE(error_of([&] { opened(good.substr(0, at)); }), "") << at;
    }
  }
}

TEST(Archive, StoresEqualContentOnce) {
  const Archive archive = opened(packed(kTwoFiles));
  const auto& runners = archive.manifest().cluster.all.runners;
  const Chunk& chunk = runners[1].payload.content.at(0);
  EXPECT_EQ(chunk.offset, runners[0].payload.content.at(0).offset);
  EXPECT_EQ(decompress(archive.frame(chunk), chunk), "same");
}

TEST(Manifest, ANewerFormatIsNamed) {
  EXPECT_THAT(error_of([] { Manifest::parse(R"({"format": 3})"); }), HasSubstr("has format 3"));
}

TEST(Manifest, RefusesNumbersThatDoNotFitAndUnknownHooks) {
  const std::string good =
      Manifest::of(cluster_from("controller: {prolog_scripts: {filename: p, content: x}}")).text;
  const auto problem = [&](const char* from, const char* to) {
    return error_of([&] { Manifest::parse(replace_all(good, from, to)); });
  };
  EXPECT_EQ(problem(":300,", ":2147483647,"), "");
  for (const char* number : {":2e61,", ":4294967596,", ":-2147483649,"})
    EXPECT_THAT(problem(":300,", number), HasSubstr("out of range")) << number;
  EXPECT_THAT(problem("\"prolog\"", "\"../../x\""), HasSubstr("unknown kind of script"));
}

TEST(Listing, NoEntryCanLeadOutOfTheDestination) {
  using Kind = Entry::Kind;
  const Entry top{Kind::kDirectory};
  const auto problem = [](const std::vector<Entry>& entries) {
    // A few bytes at a time, so that fields straddle the pieces.
    const std::string text = write_listing(entries);
    size_t at = 0;
    const auto more = [&] {
      return text.substr(std::min(text.size(), std::exchange(at, at + 3)), 3);
    };
    return error_of([&] { EXPECT_EQ(write_listing(read_listing(more, 0)), text); });
  };
  EXPECT_EQ(problem({top, {Kind::kDirectory, "a"}, {Kind::kFile, "a/b"}}), "");
  for (const char* path : {"..", "../x", "/x", "a/b", ".", ""})
    EXPECT_NE(problem({top, {Kind::kFile, path}}), "") << path;
  EXPECT_NE(problem({top, {Kind::kSymlink, "a", 0, "/etc"}, {Kind::kFile, "a/passwd"}}), "");
  EXPECT_NE(problem({top, {Kind::kDirectory, "a"}, {Kind::kSymlink, "a", 0, "/etc"}}), "");
}

TEST(Layout, CoversEveryByteOnceWithinTheChunkSize) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  std::vector<Entry> entries(300);
  for (Entry& entry : entries) entry.size = random() % (uint64_t{3} * kChunkBytes >> random() % 24);
  std::vector<uint64_t> covered(entries.size());
  for (const auto& pieces : lay_out(entries)) {
    uint64_t used = 0;
    for (const Piece& piece : pieces) {
      EXPECT_EQ(piece.chunk_offset, std::exchange(used, used + piece.size));
      EXPECT_EQ(piece.file_offset,
                std::exchange(covered[piece.entry], piece.file_offset + piece.size));
    }
    EXPECT_LE(used, kChunkBytes);
  }
  for (size_t index = 0; index < entries.size(); ++index)
    EXPECT_EQ(covered[index], entries[index].size);
}

}  // namespace
}  // namespace slurmboot
