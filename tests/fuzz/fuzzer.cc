// libFuzzer's entry points. FUZZ_TARGET names the parser; FUZZ_CORPUS gets its seeds.

#include "base/error.h"
#include "base/file.h"
#include "base/sha256.h"
#include "tests/fuzz/targets.h"

namespace {

const slurmboot::FuzzTarget& target() {
  static const slurmboot::FuzzTarget& chosen =
      slurmboot::fuzz_targets().at(slurmboot::environment_value("FUZZ_TARGET"));
  return chosen;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace slurmboot;
  for (const std::string& seed : target().seeds) {
    replace_file(fs::path(environment_value("FUZZ_CORPUS")) / sha256(seed), seed, {0644});
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  slurmboot::accepts(target(), {data, size});
  return 0;
}
