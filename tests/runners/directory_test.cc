#include "runners/directory.h"

#include "runners/shell.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

TEST(DirectoryWalker, FollowsOurOwnLinksAndEndsALoop) {
  const TemporaryDirectory top;
  fs::create_directory(top.path() / "real");
  fs::create_symlink("real", top.path() / "link");
  fs::create_symlink("loop", top.path() / "loop");
  DirectoryWalker walker;
  EXPECT_LT(walker.find(top.path() / "link/a"), 0);
  EXPECT_GE(walker.make(top.path() / "link/a/b"), 0);
  EXPECT_TRUE(fs::is_directory(top.path() / "real/a/b"));
  EXPECT_THAT(error_of([&] { walker.make(top.path() / "loop/a"); }), HasSubstr("not a directory"));
}

TEST(ShellInvocation, ReadsTheFirstLineAsTheKernelDoes) {
  const TemporaryDirectory top;
  const std::string script = (top.path() / "x").string();
  const auto invocation = [&](const char* text) {
    replace_file(script, text, {}, Durability::kUnsynced);
    return shell_invocation(script, "/usr/bin:/bin");
  };
  EXPECT_THAT(invocation("#! /bin/sh  -e -u \ntrue"), ElementsAre("/bin/sh", "-e -u", script));
  EXPECT_THAT(invocation("true"), ElementsAre("bash", script));
  EXPECT_THAT(error_of([&] { invocation("#!/usr/bin/env no-such"); }), HasSubstr("names no-such"));
}

}  // namespace
}  // namespace slurmboot
