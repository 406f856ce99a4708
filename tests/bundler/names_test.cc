#include "bundler/names.h"

#include "manifest/audience.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

Strings names_in(const std::string& yaml) {
  Cluster cluster = cluster_from(yaml);
  Diagnostics diagnostics;
  name_runners(cluster, diagnostics);
  Strings names = split(errors_in(diagnostics), "\n");
  for_each_runner(cluster, [&](const Runner& runner) { names.push_back(runner.name); });
  return names;
}

TEST(Names, ComeFromWhatARunnerIsNotFromWhereItStands) {
  const std::string a = "{type: shell, source: a/x.sh}";
  const std::string b = "{type: shell, source: b/x.sh}";
  const std::string text = "{type: shell, content: hi}";
  const Strings names = names_in(fmt::format("runners: [{}, {}, {}]", a, b, text));
  EXPECT_THAT(names, ElementsAre("a/x.sh", "b/x.sh", testing::StartsWith("shell-")));
  EXPECT_EQ(names_in(fmt::format("runners: [{}, {}, {}]", text, b, a)),
            Strings(names.rbegin(), names.rend()));
  EXPECT_THAT(
      names_in(fmt::format("runners: [{}]\nnodesets: [{{name: g, startup_script: [{}]}}]", a, b)),
      ElementsAre("x.sh", "nodeset:g/x.sh"));
}

TEST(Names, ARunOnceRunnerIsNeverRenamedByANewcomer) {
  EXPECT_THAT(
      names_in("runners: [{type: shell, source: a/x.sh, run: once}, {type: shell, source: b/x.sh}]")
          .front(),
      HasSubstr("run: once is remembered by name"));
}

}  // namespace
}  // namespace slurmboot
