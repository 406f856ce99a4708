// bundle: checks a cluster's set-up and packs it into one artifact in Cloud Storage.
//
//   bundle --cluster cluster.yaml --upload gs://my-bucket/hpc

#include "base/error.h"
#include "base/program.h"
#include "bundler/commands.h"
#include "cloud/endpoints.h"

int main(int argc, char** argv) {
  using namespace slurmboot;
  return run_program([&]() -> int {
    hide_proxy_passwords();
    const auto options = parse_bundle_options(argc, argv);
    return options ? run_bundle_command(*options) : kExitDone;
  });
}
