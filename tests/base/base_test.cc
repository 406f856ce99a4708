#include "base/accounts.h"
#include "base/journal.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/retry.h"
#include "base/sha256.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

TEST(Process, PassesArgumentsInputAndEnvironmentAsTheyAre) {
  const std::string script = R"sh(printf '[%s]' "$@" "$X" "$(cat)" "$(pwd)")sh";
  EXPECT_EQ(run_checked({.argv = {"sh", "-c", script, "-", "", "a \"b\"", "*"},
                         .environment = {{"X", "$y"}},
                         .directory = "/usr",
                         .input = "in"}),
            "[][a \"b\"][*][$y][in][/usr]");
}

TEST(Process, TellsExitSignalAndTimeoutApart) {
  EXPECT_EQ(run({.argv = {"sh", "-c", "echo why; exit 9"}}).describe(),
            "exited with status 9: why");
  EXPECT_EQ(run({.argv = {"sh", "-c", "kill -9 $$"}}).kind, ExitStatus::Kind::kSignalled);
  EXPECT_EQ(run({.argv = {"sleep", "600"}, .timeout = Milliseconds(20)}).kind,
            ExitStatus::Kind::kTimedOut);
}

TEST(Process, NamesWhatItCannotStart) {
  EXPECT_EQ(error_of([] { run({.argv = {"no-such"}}); }), "cannot run no-such: no such program");
  EXPECT_THAT(error_of([] { run({.argv = {"true"}, .directory = "/no-such"}); }),
              HasSubstr("/no-such"));
  const TemporaryDirectory directory;
  replace_file(directory.path() / "x", "not a program", {0755});
  EXPECT_THAT(error_of([&] { run({.argv = {(directory.path() / "x").string()}}); }),
              HasSubstr("Exec format"));
}

TEST(Process, KeepsOutputsApartAcrossThreads) {
  parallel_for(200, 4, [](size_t index, size_t /*worker*/) {
    EXPECT_EQ(run_checked({.argv = {"echo", std::to_string(index)}}), std::to_string(index) + "\n");
  });
}

TEST(Journal, KeepsAnyTextAndForgetsWhatWasRemoved) {
  const TemporaryDirectory directory;
  const fs::path path = directory.path() / "journal";
  const Strings row{"tab\tline\n", "", std::string("nul\0\\9", 6)};
  {
    Journal journal(path, Journal::Access::kReadWrite);
    journal.set("t", "a\tb", row);
    journal.set("t", "gone", {"x"});
    journal.set("t", "gone", {});
    journal.set("tt", "other", {"x"});
  }
  const Journal journal(path, Journal::Access::kReadOnly);
  EXPECT_EQ(journal.get("t", "a\tb", 3), row);
  EXPECT_THAT(journal.keys("t"), ElementsAre("a\tb"));
}

TEST(Journal, ACutAtAnyByteLosesOnlyTheRowsAfterIt) {
  const TemporaryDirectory directory;
  const fs::path path = directory.path() / "journal";
  const std::string whole = "slurmboot-state 1\nt\ta\tone\t\nt\tb\ttwo\t\n";
  for (size_t cut = 0; cut <= whole.size(); ++cut) {
    for (const std::string& rest : {std::string(), std::string(9, '\0') + "\nt\tc\tlate\t\n"}) {
      replace_file(path, whole.substr(0, cut) + rest, {}, Durability::kUnsynced);
      Journal(path, Journal::Access::kReadWrite).set("t", "z", {"new"});
      const Journal journal(path, Journal::Access::kReadOnly);
      EXPECT_EQ(journal.value("t", "a") + journal.value("t", "b") + journal.value("t", "c") +
                    journal.value("t", "z"),
                cut == whole.size() ? "onetwonew"
                : cut >= 27         ? "onenew"
                                    : "new")
          << cut;
    }
  }
}

TEST(Journal, StaysSmallAndRefusesANewerFormat) {
  const TemporaryDirectory directory;
  const fs::path path = directory.path() / "journal";
  {
    Journal journal(path, Journal::Access::kReadWrite);
    for (int count = 0; count <= 3000; ++count) journal.set("t", "k", {std::to_string(count)});
  }
  Journal(path, Journal::Access::kReadWrite).set("t", "l", {"x"});
  EXPECT_EQ(read_file(path), "slurmboot-state 1\nt\tk\t3000\t\nt\tl\tx\t\n");
  replace_file(path, "slurmboot-state 2\n", {});
  EXPECT_THAT(error_of([&] { Journal(path, Journal::Access::kReadOnly).flush(); }),
              HasSubstr("newer"));
}

TEST(Retry, RepeatsOnlyTransientErrorsAndOnlyUntilTheDeadline) {
  int attempts = 0;
  Strings heard;
  retry({Clock::time_point::max(), Milliseconds(1),
         [&](const std::string& why) { heard.push_back(why); }},
        [&] {
          if (++attempts < 3) throw TransientError("busy {}", attempts);
        });
  EXPECT_THAT(heard, ElementsAre("busy 1", "busy 2"));
  EXPECT_EQ(error_of([] { retry({Clock::time_point::max()}, [] { throw Error("final"); }); }),
            "final");
  EXPECT_THAT(error_of([] { retry({Clock::now()}, [] { throw TransientError("busy"); }); }),
              HasSubstr("busy (gave up"));
}

TEST(Parallel, RethrowsAFailure) {
  const auto work = [](size_t index, size_t /*worker*/) {
    if (index == 7) throw Error("seven");
  };
  EXPECT_EQ(error_of([&] { parallel_for(100, 3, work); }), "seven");
}

TEST(File, AnAbandonedReplacementLeavesNothing) {
  const TemporaryDirectory directory;
  {
    const PendingFile file(directory.path() / "x");
  }
  EXPECT_TRUE(fs::is_empty(directory.path()));
  EXPECT_TRUE(is_within("/a/b", "/a"));
  EXPECT_FALSE(is_within("/ab", "/a"));
}

TEST(Accounts, ResolvesNamesAndNumbers) {
  EXPECT_EQ(std::to_string(find_user("nobody")) + "\n",
            run_checked({.argv = {"id", "-u", "nobody"}}));
  EXPECT_EQ(find_group("4321"), 4321U);
  EXPECT_THAT(error_of([] { find_group("--no-such"); }), HasSubstr("no group named --no-such"));
}

TEST(Text, GivesASizeInTheLargestUnitThatItFills) {
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(1024), "1.0 KiB");
  EXPECT_EQ(format_size(3 << 19), "1.5 MiB");
  EXPECT_EQ(format_size(UINT64_MAX), "16.0 EiB");
}

TEST(Text, EncodesForItsDestination) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(percent_encode("a/b ü~"), "a%2Fb%20%C3%BC~");
  const std::string awkward = "it's $(x) \"y\"\n";
  EXPECT_EQ(run_checked({.argv = {"sh", "-c", "printf %s " + shell_quote(awkward)}}), awkward);
}

}  // namespace
}  // namespace slurmboot
