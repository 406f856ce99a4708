// agent: brings a VM to the state that its bundle describes.
//
//   agent             do what is new, changed, unfinished or due this boot
//   agent --reapply   the same, and run every runner again

#include <cstdio>
#include <cstdlib>

#include "agent/run.h"
#include "base/error.h"
#include "base/program.h"

int main(int argc, char** argv) {
  using namespace slurmboot;
  // Without static destructors, since a thread that waits for a silent service may be left.
  const int status = run_program([&]() -> int {
    const auto options = parse_agent_options(argc, argv);
    return options ? run_agent(*options) : kExitDone;
  });
  std::fflush(nullptr);
  std::_Exit(status);
}
