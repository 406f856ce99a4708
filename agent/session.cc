#include "agent/session.h"

#include "agent/abandoned_commands.h"
#include "agent/banner.h"
#include "agent/dry_run.h"
#include "agent/fleet/mark.h"
#include "agent/plan.h"
#include "agent/reboot.h"
#include "agent/slurm/render.h"
#include "agent/state.h"
#include "agent/systemd.h"
#include "base/executable.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/log.h"
#include "base/program.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

Session::Session(const AgentOptions& options, const Instance& instance, Credentials& credentials,
                 const std::string& source)
    : options_(options),
      instance_(instance),
      credentials_(credentials),
      source_(source),
      access_(options.changes_node() ? Journal::Access::kReadWrite : Journal::Access::kReadOnly),
      trust_(source_.lineage(), options.signing_key, options.changes_node()) {}

std::string Session::key_for(const Manifest& manifest) const {
  const std::string& name = manifest.cluster.name;
  return name.empty() ? "_" + short_digest(sha256(source_.lineage())) : name;
}

Context Session::context() const {
  return {.manifest = *manifest_,
          .node = *node_,
          .options = options_,
          .journal = *journal_,
          .credentials = credentials_,
          .read_chunk = [this](const Chunk& chunk) { return cache_->read(chunk); },
          .paths = paths_,
          .source = source_.text(),
          .boot = boot_,
          .signing_key = trust_.key()};
}

int Session::preview() {
  open_archive(options_.fetch_timeout);
  paths_ = {key_for(archive_->manifest())};
  load(archive_->manifest());
  if (options_.action == AgentOptions::Action::kRender) {
    journal_ = std::make_unique<Journal>("/dev/null", access_);
    render_slurm_files(context());
    return kExitDone;
  }
  boot_ = current_boot();
  journal_ = open_journal(paths_, instance_.id, access_);
  const Context facts = context();
  show_plan(NodePlan(facts).plan(), manifest_->digest, options_);
  return kExitDone;
}

bool Session::enter(const std::string& key) {
  fetch_log_.reset();
  if (board_) {
    board_.reset();
    StatusBoard::withdraw(paths_);
  }
  journal_.reset();
  lock_.reset();
  paths_ = {key};
  bool waited = false;
  lock_.emplace(lock_bundle(paths_, waited));
  if (const auto last = read_status(paths_); last && last->state == "running")
    end_abandoned_commands(paths_);
  if (key != kUnknownKey) journal_ = open_journal(paths_, instance_.id, access_);
  return waited;
}

void Session::start_reporting() {
  const auto digest = [&](const char* which) {
    return unless_empty(journal_ ? journal_->value("meta", which) : "");
  };
  board_.emplace(paths_,
                 Status{.bundle = digest("applied"),
                        .wanted = digest("wanted"),
                        .key = paths_.key,
                        .source = source_.text(),
                        .node = slurm_name_of(instance_),
                        .boot = boot_,
                        .started = wall_time(),
                        .steps = {{kFetchStep, "running"}}},
                 [this](const Status& status) { events_->observe(status); });
  fetch_log_.emplace(paths_.logs(), kFetchStep, nullptr);
}

void Session::remember_source() const {
  update_node_journal([&](Journal& journal) {
    if (!options_.channel.empty() && options_.action == AgentOptions::Action::kApply) {
      journal.stage("meta", "channel", {options_.channel});
    }
    if (manifest_ != nullptr) {
      journal.stage("key", source_.lineage(), {paths_.key});
      if (!options_.bundle.empty()) journal.stage("meta", "bundle", {source_.text()});
      if (options_.role)
        journal.stage("meta", "identity", {name_of(*options_.role), options_.nodeset});
      if (archive_)
        journal.stage("agent", source_.lineage(), {fs::read_symlink(kThisProgram).string()});
    }
    journal.flush();
  });
}

bool Session::has_run_this_boot() const {
  // A run that is still "running" though we hold the lock was killed, or handed over to us.
  const auto last = read_status(paths_);
  return last && last->boot == boot_ && last->state != "running";
}

int Session::apply() {
  // A file that is no bundle for this node is the caller's mistake, and leaves no trace.
  // Only the unit, whose file may have been in /tmp before the reboot, goes on without it.
  if (source_.is_file() &&
      (options_.action != AgentOptions::Action::kBoot || fs::exists(source_.text()))) {
    open_archive(options_.fetch_timeout);
    identify(instance_, options_, archive_->manifest().cluster);
  }
  prepare_node_directories();
  boot_ = current_boot();
  const std::string known = archive_ ? key_for(archive_->manifest())
                                     : read_node_journal().value("key", source_.lineage());
  enter(known.empty() ? kUnknownKey : known);
  if (options_.action == AgentOptions::Action::kBoot && has_run_this_boot()) {
    log::info("the agent has already run since this boot");
    return kExitDone;
  }
  events_.emplace(credentials_, instance_, source_.lineage());
  start_reporting();
  const int exit_status = fetch_and_converge();
  leave_mark(exit_status);
  return exit_status;
}

void Session::leave_mark(int exit_status) {
  const bool is_asked = !options_.rollout_node.empty();
  const Status status = board_->snapshot();
  const bool is_member =
      node_ && manifest_->cluster.controller && node_->audience.role == Role::kCompute;
  if ((!is_asked && !is_member) || status.state == "rebooting" || interrupted()) return;
  const Mark mark{exit_status == kExitDone       ? "applied"
                  : exit_status == kExitDeferred ? "deferred"
                                                 : "failed",
                  short_digest(status.wanted.value_or("none")), std::time(nullptr)};
  const Strings row{mark.outcome, mark.bundle, boot_};
  if (!is_asked && (journal_->get("slurm", "mark", 3) == row || !unit_is_active("slurmd"))) return;
  try {
    mark.leave(Control(), is_asked ? options_.rollout_node : node_->name);
    if (journal_) journal_->set("slurm", "mark", row);
  } catch (const Error& error) {
    log::warn("cannot tell Slurm which bundle this node has: {}", error.what());
  }
}

int Session::fetch_and_converge() {
  try {
    remember_source();
    install_banner_script();
    fetch();
    remember_source();
    if (!FileLock::is_held(Paths{kUnknownKey}.lock())) StatusBoard::withdraw({kUnknownKey});
    return converge();
  } catch (const std::exception& error) {
    if (!board_) throw;
    log::error("{}", error.what());
    board_->update([&](Status& status) { status.error = log::redact(error.what()); });
    return conclude(
        "failed", dynamic_cast<const InputError*>(&error) != nullptr ? kExitBadInput : kExitFailed);
  }
}

int Session::converge() {
  label_commands(paths_);
  // An agent that a runner starts is no part of the rollout.
  for (const char* variable : {kRolloutBundleVariable, kRolloutNodeVariable}) ::unsetenv(variable);
  const Context facts = context();
  NodePlan plan(facts);
  guard_against_reboot_loop(facts);
  const Verdict verdict = slurmboot::apply(plan.plan(), *board_, paths_.logs());
  if (verdict.reboot) {
    const int exit_status = conclude("rebooting", kExitDone);
    reboot_now();
    return exit_status;
  }
  if (!verdict.failed_step.empty()) {
    note_run_ended(facts);
    // Slurm hears last, since it may have this VM deleted at once.
    conclude("failed", kExitFailed);
    plan.report_failure(verdict.failed_step, verdict.ending);
    return kExitFailed;
  }
  if (!verdict.deferred) {
    plan.report_success();
    journal_->set("meta", "applied", {manifest_->digest});
    board_->update([&](Status& status) { status.bundle = manifest_->digest; });
  }
  note_run_ended(facts);
  return conclude(verdict.deferred || verdict.degraded || copy_ ? "degraded" : "ready",
                  verdict.deferred ? kExitDeferred : kExitDone);
}

int Session::conclude(const std::string& state, int exit_status) {
  board_->finish(state);
  const Status status = board_->snapshot();
  log::info("{} after {:.3f} s{}", state, status.seconds,
            state == "ready" ? ", on bundle " + short_digest(status.bundle.value_or(""))
                             : "; see `agent --status`");
  if (options_.json) print(to_text(json_of(status), 2) + "\n");
  return exit_status;
}

}  // namespace slurmboot
