#include "agent/slurm/hooks.h"

#include <algorithm>
#include <boost/filesystem/directory.hpp>

#include "agent/slurm/config.h"
#include "agent/step_log.h"

namespace slurmboot {
namespace {

constexpr const char* kDispatcher = R"(#!/bin/sh
# Written by slurmboot: runs this hook's scripts in the order of their names, until one fails.
for script in "$0".d/*; do
  [ ! -x "$script" ] || "$script" || exit
done
)";

std::vector<fs::path> dropped_hooks(const SystemFiles& wanted) {
  std::vector<fs::path> dropped;
  for (const char* kind : kHookKinds) {
    const fs::path directory = hook_path(kind).string() + ".d";
    if (!fs::exists(directory)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
      if (!std::ranges::contains(wanted, entry.path(), &SystemFile::path))
        dropped.push_back(entry.path());
    }
  }
  return dropped;
}

}  // namespace

SystemFiles hook_files(const Controller& controller) {
  SystemFiles files;
  for (const char* kind : kHookKinds) files.push_back({hook_path(kind), kDispatcher, {0755}});
  for (const Hook& hook : controller.hooks) {
    files.push_back(
        {fs::path(hook_path(hook.kind).string() + ".d") / hook.filename, hook.content, {0755}});
  }
  return files;
}

Step hooks_step(const Slurm& slurm) {
  const SystemFiles files = hook_files(slurm.controller());
  const auto check = [files] {
    return dropped_hooks(files).empty() ? stale_reason(files) : "a script was dropped";
  };
  const auto action = [files](StepLog& /*log*/) {
    install_files(files);
    for (const fs::path& path : dropped_hooks(files)) fs::remove(path);
    return Effect::kChanged;
  };
  return {"slurm:hooks", check, action, [files] { return preview_files(files); }};
}

}  // namespace slurmboot
