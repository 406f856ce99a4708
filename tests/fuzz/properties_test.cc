#include <random>

#include "tests/fuzz/targets.h"
#include "tests/support.h"

namespace slurmboot {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
  const Strings pieces{"..", "/", "\n", "'",  "\"", "\\",          "[",    "]",  "{",
                       "$(", ")", ",",  "-1", "0",  "99999999999", "null", " #", {'\0'}};
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const size_t at = random() % (text.size() + 1);
    const std::string copied = text.substr(random() % (text.size() + 1), random() % 30);
    text.replace(at, random() % 4, random() % 2 == 0 ? copied : pieces[random() % pieces.size()]);
  }
  return text;
}

TEST(Parsers, KeepTheirPropertiesOnSeededMutations) {
  for (const auto& [name, target] : fuzz_targets()) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
    for (const std::string& seed : target.seeds) {
      EXPECT_TRUE(accepts(target, seed)) << name;
      for (int round = 0; round < 1500; ++round) {
        const std::string input = mutated(seed, random);
        ASSERT_NO_THROW(accepts(target, input)) << name << ": " << input;
      }
    }
  }
}

}  // namespace
}  // namespace slurmboot
