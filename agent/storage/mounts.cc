#include "agent/storage/mounts.h"

#include <algorithm>

#include "agent/slurm/state_directory.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/diff.h"
#include "base/parallel.h"
#include "base/process.h"
#include "runners/directory.h"

namespace slurmboot {
namespace {

constexpr Seconds kFirstAttempt{10};

bool same_source(const std::string& a, const std::string& b) {
  return split(a, "/") == split(b, "/") || (a.starts_with("/dev/") && b.starts_with("/dev/") &&
                                            fs::weakly_canonical(a) == fs::weakly_canonical(b));
}

std::string identity_of(const std::optional<Mounted>& mounted) {
  return mounted ? join({mounted->source, mounted->type, mounted->root}, " ") : "";
}

/// The kernel reports a mount point with its symlinks resolved. Resolving stops at a network mount,
/// since looking into one can block.
std::string real_target(const std::string& target) {
  const std::vector<Mounted> table = read_mount_table();
  fs::path real = "/";
  bool is_on_share = false;
  for (const std::string& name : split(target, "/")) {
    real /= name;
    is_on_share = is_on_share || std::ranges::any_of(table, [&](const Mounted& mounted) {
                    return mounted.is_network() && mounted.target == real.native();
                  });
    if (!is_on_share && fs::is_symlink(real)) real = fs::weakly_canonical(real);
  }
  return real.string();
}

/// At boot systemd may be mounting our line already, and two mounts could stack.
void refuse_while_systemd_mounts(const FstabEntry& entry) {
  if (!has_systemd()) return;
  const std::string unit =
      trim(run_checked({.argv = {"systemd-escape", "--path", "--suffix=mount", entry.target}}));
  if (unit_state(unit) != "activating") return;
  throw TransientError("waiting for systemd to mount {} on {}", entry.source, entry.target);
}

}  // namespace

WantedMount wanted_mount(const Mount& mount, const std::string& controller,
                         const std::string& owner) {
  std::string server = mount.on_controller() ? controller : mount.server_ip;
  if (mount.fs_type == "lustre" && !server.contains('@')) server += "@tcp";
  const bool is_bare_ipv6 =
      mount.fs_type.starts_with("nfs") && server.contains(':') && !server.starts_with('[');
  if (is_bare_ipv6) server = "[" + server + "]";
  Strings options = split(mount.mount_options, ",");
  // With these two, a dead server does not hold up the boot.
  for (const char* needed : {"_netdev", "nofail"}) {
    if (!std::ranges::contains(options, needed)) options.emplace_back(needed);
  }
  // Logins wait for systemd's attempt on /home all the same. When it gives up, the agent goes on.
  if (!mount.mount_options.contains("x-systemd.mount-timeout")) {
    options.emplace_back("x-systemd.mount-timeout=10");
  }
  const int patience = mount.optional ? 30 : mount.on_controller() ? 3600 : 300;
  return {{server.empty() ? mount.remote_mount : server + ":" + mount.remote_mount,
           mount.local_mount, mount.fs_type, join(options, ","), owner},
          mount.optional,
          Seconds(mount.timeout.value_or(patience))};
}

std::vector<WantedMount> plain_mounts(const Context& context) {
  std::vector<WantedMount> wanted;
  for (const Mount& mount : mounts_for(context.cluster(), context.node.audience)) {
    // Only a VM without a role gets here with one of these, and it is no member of the cluster.
    if (!mount.on_controller()) wanted.push_back(wanted_mount(mount, "", context.paths.key));
  }
  return wanted;
}

Mounts::Mounts(const Context& context, std::vector<WantedMount> wanted)
    : context_(context), wanted_(std::move(wanted)) {}

const WantedMount* Mounts::wanted_at(const std::string& target) const {
  const auto found = std::ranges::find(
      wanted_, target, [](const WantedMount& it) -> const auto& { return it.entry.target; });
  return found == wanted_.end() ? nullptr : &*found;
}

std::optional<FstabEntry> Mounts::our_line(const std::string& target) const {
  for (const FstabEntry& entry : read_fstab()) {
    if (entry.owner == context_.paths.key && entry.target == target) return entry;
  }
  return std::nullopt;
}

bool Mounts::is_mounted(const FstabEntry& entry) const {
  const auto top = mounted_at(real_target(entry.target));
  if (!top) return false;
  if (entry.type == "none") {
    boost::system::error_code absent;
    return fs::equivalent(entry.source, entry.target, absent);
  }
  if (same_source(top->source, entry.source)) return true;
  // A helper may report the source in its own way. So we note what was there before we called it,
  // and, unless we are killed first, what was there after.
  const Strings noted = context_.journal.get("mounted", entry.target, 3);
  return noted[0] == entry.source && (noted[1] == "after") == (noted[2] == identity_of(top));
}

Health Mounts::health_of(const std::string& target) const {
  std::unique_lock lock(mutex_);
  if (const auto known = health_.find(target); known != health_.end()) return known->second;
  lock.unlock();
  const Health health = probe_mount(target);
  lock.lock();
  return health_[target] = health;
}

void Mounts::forget_observations() const {
  const std::scoped_lock lock(mutex_);
  health_.clear();
  shares_.reset();
}

std::string Mounts::obstacle_to(const fs::path& path) const {
  for (const WantedMount& wanted : wanted_) {
    const std::string& target = wanted.entry.target;
    if (!is_within(path.native(), target)) continue;
    // While a change is deferred, the old share is the right place.
    if (!is_mounted(our_line(target).value_or(wanted.entry))) return target + " is not mounted";
    if (health_of(target) != Health::kGood) return "the server of " + target + " does not answer";
  }
  return "";
}

bool Mounts::is_shared(const fs::path& path) const {
  const std::scoped_lock lock(mutex_);
  if (!shares_) {
    shares_.emplace();
    for (const Mounted& mounted : read_mount_table()) {
      if (mounted.is_network()) shares_->push_back(mounted.target);
    }
    for (const FstabEntry& entry : read_fstab()) {
      if (!entry.owner.empty() && !entry.source.starts_with('/')) shares_->push_back(entry.target);
    }
  }
  return std::ranges::any_of(
      *shares_, [&](const std::string& share) { return is_within(path.native(), share); });
}

void Mounts::add_steps(Plan& plan) {
  std::vector<FstabEntry> lines = read_fstab();
  std::erase_if(lines, [&](const FstabEntry& line) { return line.owner != context_.paths.key; });
  std::ranges::sort(lines, {}, &FstabEntry::target);

  // What is mounted below a mount point that changes must make way, and comes back afterwards.
  Strings disturbed;
  for (const WantedMount& wanted : wanted_) {
    if (!our_line(wanted.entry.target) && !is_mounted(wanted.entry))
      disturbed.push_back(wanted.entry.target);
  }
  std::vector<Step> unmounts;
  for (const FstabEntry& line : lines) {
    const WantedMount* wanted = wanted_at(line.target);
    const bool is_below = std::ranges::any_of(
        disturbed, [&](const auto& above) { return is_within(line.target, above); });
    const char* reason = wanted == nullptr       ? "the bundle no longer has it"
                         : wanted->entry != line ? "its source or options changed"
                         : is_below              ? "a mount above it changes"
                                                 : nullptr;
    if (reason == nullptr) continue;
    disturbed.push_back(line.target);
    unmounts.insert(unmounts.begin(), unmount_step(line, reason));
  }
  for (Step& step : unmounts) plan.then(std::move(step));

  std::vector<Step> mounts;
  for (const WantedMount& wanted : wanted_) {
    Step step{.name = "mount:" + wanted.entry.target,
              .check = [this, &wanted] { return check_mount(wanted); },
              .action = [this, &wanted](StepLog& log) { return mount(wanted, log); },
              .preview =
                  [this, &wanted] {
                    const auto old = our_line(wanted.entry.target);
                    return unified_diff(old ? old->line() : "", wanted.entry.line());
                  },
              .optional = wanted.optional};
    for (size_t above = 0; above < mounts.size(); ++above) {
      if (is_within(wanted.entry.target, wanted_[above].entry.target)) step.needs.push_back(above);
    }
    mounts.push_back(std::move(step));
  }
  plan.then_together(std::move(mounts));
}

Step Mounts::unmount_step(const FstabEntry& old, const std::string& reason) {
  const auto action = [this, old](StepLog& /*log*/) {
    const WantedMount* next = wanted_at(old.target);
    if (is_mounted(old)) {
      if (context_.owns_slurm())
        guard_state_unmount(old, next != nullptr ? next->entry.source : "");
      unmount(real_target(old.target));
    }
    forget_observations();
    context_.journal.set("mounted", old.target, {});
    write_fstab_entry(old.owner, old.target, std::nullopt);
    return Effect::kChanged;
  };
  return {"unmount:" + old.target, [reason] { return reason; }, action};
}

std::string Mounts::check_mount(const WantedMount& wanted) const {
  const FstabEntry& entry = wanted.entry;
  const std::vector<FstabEntry> lines = read_fstab();
  const auto line = std::ranges::find(lines, entry.target, &FstabEntry::target);
  if (line != lines.end() && line->owner == entry.owner && *line != entry)
    return "its source or options changed";
  if (!is_mounted(entry)) return entry.source + " is not mounted";
  if (line == lines.end()) return "it is missing from /etc/fstab";
  const Health health = health_of(entry.target);
  return health == Health::kGood    ? ""
         : health == Health::kStale ? "it is stale"
                                    : "its server does not answer";
}

/// Returns whether the line was there already. Anyone else's line for the same share serves as
/// well.
bool Mounts::write_line(const FstabEntry& entry) const {
  for (const FstabEntry& line : read_fstab()) {
    if (line.target != entry.target) continue;
    if (line == entry || (line.owner != entry.owner && same_source(line.source, entry.source)))
      return true;
    throw Error(
        "/etc/fstab already mounts {} on {}{}; remove that line, or choose another local_mount",
        line.source, line.target, line.owner.empty() ? "" : " for the bundle " + line.owner);
  }
  write_fstab_entry(entry.owner, entry.target, entry);
  return false;
}

void Mounts::prepare_mount_point(const FstabEntry& entry, StepLog& log) const {
  if (const std::string obstacle = obstacle_to(fs::path(entry.target).parent_path());
      !obstacle.empty()) {
    throw Error("cannot mount {} on {}: {}", entry.source, entry.target, obstacle);
  }
  if (const auto top = mounted_at(real_target(entry.target)); top && top->is_network()) {
    throw Error("cannot mount {} on {}: {} is mounted there; unmount it", entry.source,
                entry.target, top->source);
  }
  for (const WantedMount& below : wanted_) {
    if (below.entry.target == entry.target || !is_within(below.entry.target, entry.target))
      continue;
    if (is_mounted(our_line(below.entry.target).value_or(below.entry)))
      unmount(real_target(below.entry.target));
  }
  require_mount_helper(entry.type);
  if (context_.owns_slurm()) guard_state_mount(entry);
  if (entry.type == "none") DirectoryWalker().make(entry.source);
  DirectoryWalker().make(entry.target);
  if (!fs::is_empty(entry.target))
    log.say("warning: " + entry.target + " is not empty; the mount hides what is in it");
}

void Mounts::attempt_mount(const FstabEntry& entry, Seconds limit) const {
  context_.journal.set(
      "mounted", entry.target,
      {entry.source, "before", identity_of(mounted_at(real_target(entry.target)))});
  try {
    try_mount(entry, limit);
  } catch (const Error&) {
    if (!is_mounted(entry)) {
      context_.journal.set("mounted", entry.target, {});
      throw;
    }
  }
  const auto top = mounted_at(real_target(entry.target));
  if (!is_mounted(entry)) {
    context_.journal.set("mounted", entry.target, {});
    throw Error("mount reported success, but {} is not on {}", entry.source, entry.target);
  }
  context_.journal.set("mounted", entry.target, {entry.source, "after", identity_of(top)});
}

Effect Mounts::mount(const WantedMount& wanted, StepLog& log) {
  const FstabEntry& entry = wanted.entry;
  const auto old = our_line(entry.target);
  if (old && *old != entry) throw Deferred("{} is still mounted there", old->source);
  if (is_mounted(entry) && health_of(entry.target) == Health::kStale)
    unmount(real_target(entry.target));
  if (!is_mounted(entry)) prepare_mount_point(entry, log);
  const bool systemd_knows_it = write_line(entry);

  const RetryPolicy policy{deadline_after(wanted.patience), Seconds(3), log.waiting()};
  policy.notify(fmt::format("mounting {} on {}", entry.source, entry.target));
  // Short attempts notice a server that has come back; they lengthen for one that is only slow.
  Seconds limit = kFirstAttempt;
  retry(policy, [&] {
    if (systemd_knows_it && !is_mounted(entry)) refuse_while_systemd_mounts(entry);
    if (!is_mounted(entry)) {
      const auto start = Clock::now();
      const Seconds left(std::max(1, poll_timeout(policy.deadline) / 1000));
      try {
        attempt_mount(entry, std::min(limit, left));
      } catch (const TransientError&) {
        if (Clock::now() - start >= limit) limit = std::min(2 * limit, Seconds(120));
        throw;
      }
    }
    forget_observations();
    if (health_of(entry.target) != Health::kGood) {
      throw TransientError("{} is mounted on {}, but does not answer", entry.source, entry.target);
    }
  });
  return Effect::kChanged;
}

}  // namespace slurmboot
