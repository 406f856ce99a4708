#include "bundler/commands.h"

#include "bundler/admin.h"
#include "bundler/build.h"
#include "bundler/channel_commands.h"
#include "bundler/compare.h"
#include "bundler/fleet_status.h"
#include "bundler/inspect.h"
#include "bundler/timeline.h"
#include "cloud/bundle_source.h"

namespace slurmboot {
namespace {

using Action = BundleOptions::Command;

void inspect_or_compare(const BundleOptions& options) {
  Admin admin(kStorageViewer);
  const Archive first = BundleSource(options.bundles.front()).open(admin.store);
  if (options.command == Action::kInspect) {
    first.verify();
    report(options, bundle_report(first.manifest()), describe_bundle(first.manifest()));
  } else {
    const auto changes = compare(first, BundleSource(options.bundles.back()).open(admin.store));
    report(options, changes_report(changes), describe_changes(changes));
  }
}

}  // namespace

int run_bundle_command(const BundleOptions& options) {
  switch (options.command) {
    case Action::kBuild:
    case Action::kCheck:
    case Action::kImport:
      return check_or_build(options);
    case Action::kStatus:
      return show_fleet_status(options);
    case Action::kWhy:
      return show_timeline(options);
    case Action::kInspect:
    case Action::kDiff:
      inspect_or_compare(options);
      break;
    case Action::kHistory:
      show_history(options);
      break;
    case Action::kPromote:
    case Action::kRollback:
      move_channel(options);
  }
  return kExitDone;
}

}  // namespace slurmboot
