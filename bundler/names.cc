#include "bundler/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.h"
#include "base/sha256.h"
#include "manifest/audience.h"

namespace slurmboot {
namespace {

/// Names for the runner, from the plainest to the most particular.
Strings candidates(const Runner& runner) {
  const fs::path source = tidy_path(runner.input.source);
  const std::string mark = sha256(source.filename().string() + runner.input.content.value_or("") +
                                  join(runner.args, "\n"))
                               .substr(0, 8);
  std::string plain = runner.destination;
  if (plain.empty()) plain = source.filename().string();
  if (plain.empty()) plain = runner.input.fallback_name;
  if (plain.empty()) plain = name_of(runner.type) + "-" + mark;
  const std::string folder = source.parent_path().filename().string();
  return {plain, folder.empty() ? plain : (fs::path(folder) / source.filename()).string(),
          plain + "~" + mark};
}

void name_list(std::vector<Runner>& runners, const std::set<std::string>& inherited,
               const std::string& label, Diagnostics& diagnostics) {
  std::vector<Strings> choices;
  std::map<std::string, int> uses;
  for (const Runner& runner : runners) {
    choices.push_back(runner.name.empty() ? candidates(runner) : Strings{runner.name});
    for (const std::string& name : std::set(choices.back().begin(), choices.back().end()))
      ++uses[name];
  }
  std::map<std::string, int> twins;
  for (size_t index = 0; index < runners.size(); ++index) {
    Runner& runner = runners[index];
    if (!runner.name.empty()) continue;
    const Strings& names = choices[index];
    const auto unique =
        std::ranges::find_if(names, [&](const auto& name) { return uses[name] == 1; });
    // Runners alike in everything can only be counted.
    runner.name =
        unique != names.end() ? *unique : fmt::format("{}~{}", names.back(), ++twins[names.back()]);
    if (inherited.contains(runner.name)) runner.name = label + "/" + runner.name;
    if (runner.policy() == RunPolicy::kOnce && runner.name != names.front()) {
      diagnostics.error(
          runner.origin,
          fmt::format("another runner is called {} too, and run: once is remembered by name",
                      names.front()),
          "give the newer of the two a name of its own");
    }
  }
}

/// As for cp, a file given a destination that ends in a slash goes into that directory.
void settle_written_destination(Runner& runner) {
  if (runner.destination.ends_with('/') && !runner.input.source.empty() &&
      runner.input.with.empty() && !fs::is_directory(runner.input.source)) {
    runner.destination += fs::path(runner.input.source).filename().string();
  }
  runner.destination = tidy_path(runner.destination);
}

void settle_default_destination(Runner& runner) {
  if (!runner.destination.empty() || runner.type == RunnerType::kData) return;
  const bool is_file_name = runner.name.size() < 100 && !runner.name.contains('/') &&
                            !runner.name.starts_with('.') && !runner.name.starts_with('~');
  runner.destination = is_file_name ? runner.name : "runner-" + short_digest(sha256(runner.name));
  if (!runner.input.with.empty()) runner.destination += ".d";
}

}  // namespace

void name_runners(Cluster& cluster, Diagnostics& diagnostics) {
  for (const Audience& audience : audiences_of(cluster)) {
    std::vector<Runner> own = std::exchange(own_scope(cluster, audience)->runners, {});
    std::set<std::string> inherited;
    for (const Runner* runner : runners_for(cluster, audience)) inherited.insert(runner->name);
    for (Runner& runner : own) settle_written_destination(runner);
    name_list(own, inherited, audience.label(), diagnostics);
    for (Runner& runner : own) settle_default_destination(runner);
    own_scope(cluster, audience)->runners = std::move(own);
  }
}

}  // namespace slurmboot
