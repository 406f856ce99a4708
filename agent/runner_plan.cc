#include "agent/runner_plan.h"

#include <algorithm>

#include "agent/reboot.h"
#include "agent/runner_process.h"
#include "agent/step_log.h"
#include "agent/storage/mount_table.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

/// A runner's row in the journal. One that has started and not finished has only a fingerprint.
struct Record {
  static Record of(const Journal& journal, const std::string& name) {
    const Strings row = journal.get("runner", name, 3);
    return {row[0], row[1], row[2]};
  }

  std::string fingerprint;
  std::string chain;
  std::string boot;
};

}  // namespace

RunnerPlan::RunnerPlan(const Context& context, const Mounts& mounts)
    : context_(context),
      mounts_(mounts),
      is_shared_([&mounts](const fs::path& path) { return mounts.is_shared(path); }),
      ledger_(context.journal, context.paths.originals(), context.boot,
              short_digest(sha256(context.node.instance.id + context.paths.key))),
      edits_(context.journal, ledger_) {
  const auto runners = runners_for(context.cluster(), context.node.audience);
  items_.reserve(runners.size());
  std::string chain;
  for (const Runner* runner : runners) {
    const std::string fingerprint = fingerprint_of(*runner);
    chain = sha256(chain.append(fingerprint));
    Item& item = items_.emplace_back(Item{
        runner, {*runner, context.paths.work(), context.read_chunk, ledger_}, fingerprint, chain});
    item.due = reason_to_run(item);
    by_root_.emplace(item.files.root().string(), items_.size() - 1);
  }
  find_rivals();
  rerun_editors_of_drifted_files();
}

std::string RunnerPlan::reason_to_run(const Item& item) const {
  const Record last = Record::of(context_.journal, item.runner->name);
  const RunPolicy policy = item.runner->policy();
  if (last.fingerprint.empty()) return "new";
  if (last.boot.empty()) return "it did not finish last time";
  if (policy == RunPolicy::kOnce) return "";
  if (last.fingerprint != item.fingerprint) return "it changed";
  if (last.chain != item.chain) return "a runner before it changed";
  if (context_.options.reapply) return "--reapply";
  return policy == RunPolicy::kEveryBoot && last.boot != context_.boot ? "new boot" : "";
}

void RunnerPlan::find_rivals() {
  for (const auto& [root, inner] : by_root_) {
    for (fs::path above = root; above.has_relative_path(); above = above.parent_path()) {
      for (auto [outer, end] = by_root_.equal_range(above.string()); outer != end; ++outer) {
        if (outer->second == inner) continue;
        items_[std::min(inner, outer->second)].rivals.push_back(std::max(inner, outer->second));
      }
    }
  }
  for (Item& item : items_) std::ranges::sort(item.rivals);
}

std::vector<RunnerPlan::Item*> RunnerPlan::editors_of(const Edit& edit) {
  std::vector<Item*> editors;
  for (const std::string& name : split(edit.editor, "\n")) {
    const auto item = std::ranges::find(
        items_, name, [](const Item& it) -> const auto& { return it.runner->name; });
    if (item != items_.end()) editors.push_back(&*item);
  }
  return editors;
}

/// A file that is delivered afresh loses its edits, so all who made them must run again.
void RunnerPlan::rerun_editors_of_drifted_files() {
  for (const std::string& path : edits_.edited_paths()) {
    const Edit edit = edits_.edit_of(path);
    if (!mounts_.obstacle_to(path).empty() || edits_.is_as_left(path, edit)) continue;
    for (Item* editor : editors_of(edit)) {
      const bool may_repeat =
          editor->runner->policy() != RunPolicy::kOnce && !editor->runner->reboot;
      if (may_repeat && editor->due.empty()) editor->due = path + ", which it edits, has drifted";
    }
  }
}

Placement::Filter RunnerPlan::filter_for(size_t index) {
  return [this, index](const fs::path& path, const Entry& entry) {
    // Where a later runner has the same file, this version is only for the scripts in between.
    for (const size_t rival : items_[index].rivals) {
      if (entry.kind == Entry::Kind::kDirectory ||
          items_[rival].files.entry_at(path.string()) == nullptr)
        continue;
      return std::any_of(&items_[index], &items_[rival],
                         [](const Item& it) { return it.is_script() && !it.due.empty(); });
    }
    // An edited file is delivered afresh only if nothing is lost by that.
    const Edit edit = edits_.edit_of(path);
    if (edit.delivered != mark_of(entry) ||
        (items_[index].is_script() && !items_[index].due.empty()))
      return true;
    return std::ranges::all_of(editors_of(edit), [](const Item* it) { return !it->due.empty(); }) ||
           !edits_.is_as_left(path, edit);
  };
}

bool RunnerPlan::is_dropped(const std::string& path) const {
  for (fs::path above = path; above.has_relative_path(); above = above.parent_path()) {
    for (auto [owner, end] = by_root_.equal_range(above.string()); owner != end; ++owner) {
      const Entry* entry = items_[owner->second].files.entry_at(path);
      // A file that becomes a directory, or the reverse, must make way first.
      if (entry != nullptr && (mark_of(*entry) == "d") == (ledger_.claim_on(path).mark == "d"))
        return false;
    }
  }
  return true;
}

void RunnerPlan::add_removal(Plan& plan) {
  if (!ledger_.littered().empty()) {
    plan.then({.name = "agent:leftovers",
               .check = [] { return "an earlier run stopped while it was writing files"; },
               .action =
                   [this](StepLog& /*log*/) {
                     DirectoryWalker walker;
                     for (const std::string& directory : ledger_.littered())
                       ledger_.sweep(directory, walker);
                     return Effect::kChanged;
                   },
               .optional = true});
  }
  const auto dropped = std::make_shared<Strings>(
      ledger_.claimed([this](const std::string& path) { return is_dropped(path); }));
  if (dropped->empty()) return;
  plan.then({.name = "agent:dropped-files",
             .check =
                 [dropped] {
                   return fmt::format("the bundle no longer has {} of its paths", dropped->size());
                 },
             .action =
                 [this, dropped](StepLog& log) {
                   DirectoryWalker walker;
                   for (const std::string& path : *dropped) {
                     log.say(path + ": " + ledger_.release(path, is_shared_, walker));
                   }
                   return Effect::kChanged;
                 },
             .preview = [dropped] { return "drop " + join(*dropped, "\ndrop ") + "\n"; }});
}

void RunnerPlan::add_phase(Plan& plan, Phase phase) {
  for (size_t index = 0; index < items_.size(); ++index) {
    const Item& item = items_[index];
    if (item.runner->phase != phase) continue;
    plan.then({.name = item.runner->name,
               .check = [this, index] { return check(index); },
               .action = [this, index](StepLog& log) { return perform(index, log); },
               .preview =
                   [this, index] {
                     const Placement& files = items_[index].files;
                     return mounts_.obstacle_to(files.root()).empty()
                                ? files.preview(filter_for(index))
                                : "";
                   },
               .optional = item.runner->optional});
    if (!item.runner->reboot) continue;
    plan.then(reboot_step(context_, item.runner->name, [this, &item] {
      const bool would_run = !context_.options.changes_node() && !item.due.empty();
      return would_run || Record::of(context_.journal, item.runner->name).boot == context_.boot;
    }));
  }
}

std::string RunnerPlan::check(size_t index) {
  const Item& item = items_[index];
  if (!item.due.empty() || item.runner->policy() == RunPolicy::kOnce) return item.due;
  if (const std::string obstacle = mounts_.obstacle_to(item.files.root()); !obstacle.empty()) {
    return context_.options.changes_node() ? "" : "its files are compared once it can: " + obstacle;
  }
  const std::vector<size_t> differences = item.files.differences(filter_for(index));
  if (differences.empty()) return "";
  const fs::path first = item.files.path_of(item.files.entries()[differences.front()]);
  return fmt::format(
      "{}{} drifted", first.string(),
      differences.size() > 1 ? fmt::format(" and {} more", differences.size() - 1) : "");
}

Effect RunnerPlan::perform(size_t index, StepLog& log) {
  const Item& item = items_[index];
  if (!item.due.empty()) mark_due_runners_unfinished();
  if (const std::string obstacle = mounts_.obstacle_to(item.files.root()); !obstacle.empty()) {
    throw Error("cannot write {}: {}", item.files.root().string(), obstacle);
  }
  const bool wrote = item.files.install(filter_for(index), is_shared_);
  if (wrote) {
    edits_.unwatch(item.files);
    for (const Item& earlier : items_) {
      if (std::ranges::contains(earlier.rivals, index)) edits_.unwatch(earlier.files);
    }
  }
  if (item.due.empty()) return wrote ? Effect::kChanged : Effect::kUnchanged;
  if (item.is_script()) execute(index, log);
  record_done(item);
  return wrote || item.is_script() ? Effect::kChanged : Effect::kUnchanged;
}

void RunnerPlan::execute(size_t index, StepLog& log) {
  for (size_t earlier = 0; earlier <= index; ++earlier) {
    const Placement& files = items_[earlier].files;
    // Other scripts matter only where an admin can see them, and repair them.
    const bool matters =
        !items_[earlier].is_script() || items_[earlier].runner->destination.starts_with('/');
    if (matters && !edits_.is_watching(files) && mounts_.obstacle_to(files.root()).empty())
      edits_.watch(files);
  }
  const Item& item = items_[index];
  try {
    run_runner(context_, *item.runner, item.files.root(), log);
  } catch (const Error&) {
    edits_.unwatch_all();
    throw;
  }
  edits_.attribute_changes(item.runner->name);
}

/// Done before the first runner starts, so that a run which stops halfway is taken up again even if
/// only --reapply, or a bundle that has since been rolled back, made the rest due.
void RunnerPlan::mark_due_runners_unfinished() {
  if (std::exchange(has_started_, true)) return;
  bool outlasts_boot = false;
  for (const Item& item : items_) {
    const Record last = Record::of(context_.journal, item.runner->name);
    if (item.due.empty()) continue;
    outlasts_boot =
        outlasts_boot || (!last.boot.empty() && item.runner->policy() != RunPolicy::kEveryBoot);
    context_.journal.stage("runner", item.runner->name, {item.fingerprint});
  }
  outlasts_boot ? context_.journal.sync() : context_.journal.flush();
}

void RunnerPlan::record_done(const Item& item) {
  // A record that holds for this boot only is void after a power cut, and needs no sync.
  const bool outlasts_boot = item.runner->policy() != RunPolicy::kEveryBoot;
  if (outlasts_boot) sync_local_disks();
  context_.journal.set("runner", item.runner->name, {item.fingerprint, item.chain, context_.boot});
  if (outlasts_boot) context_.journal.sync();
}

}  // namespace slurmboot
