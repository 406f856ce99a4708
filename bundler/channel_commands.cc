#include "bundler/channel_commands.h"

#include "base/sha256.h"
#include "bundler/admin.h"

namespace slurmboot {
namespace {

Json report_of(const Channel& version) {
  return {{"action", version.action},
          {"time", version.time},
          {"by", version.by},
          {"bundle", version.current.bundle},
          {"candidate", version.candidate ? Json(version.candidate->bundle) : Json()},
          {"key", version.current.key}};
}

}  // namespace

void show_history(const BundleOptions& options) {
  Admin admin(kStorageViewer);
  Json versions = Json::array();
  constexpr const char* kRow = "{:<21}{:<10}{:<14}{:<14}{:<14}{}\n";
  std::string text = fmt::format(kRow, "TIME (UTC)", "ACTION", "CURRENT", "STAGED", "KEY", "BY");
  ChannelEditor(admin.store, ObjectName::parse(options.channel), {})
      .walk_history([&](const Channel& version) {
        versions.push_back(report_of(version));
        text += printable(fmt::format(kRow, replace_all(version.time.substr(0, 19), "T", " "),
                                      version.action, short_digest(version.current.bundle),
                                      short_digest(version.candidate.value_or(Release()).bundle),
                                      short_digest(version.current.key), version.by));
        return versions.size() < options.limit;
      });
  report(options, {{"history", versions}}, text);
}

void move_channel(const BundleOptions& options) {
  Admin admin(kStorageUser);
  ChannelEditor editor(admin.store, ObjectName::parse(options.channel), keys_of(options));
  const bool promotes = options.command == BundleOptions::Command::kPromote;
  const Channel now = promotes ? editor.promote() : editor.roll_back(options.digest);
  std::string text = fmt::format(
      "{}{} now points at bundle {}. New nodes get it; `agent --rollout` on the controller brings "
      "it to running ones.\n",
      now.action == "withdraw" ? "The staged bundle is withdrawn. " : "", editor.prefix().url(),
      short_digest(now.current.bundle));
  if (!promotes)
    text +=
        "That restores files, mounts and configuration, and runs the old scripts. It cannot undo "
        "what a script did.\n";
  report(options, report_of(now), text);
}

}  // namespace slurmboot
