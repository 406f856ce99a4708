#include "agent/fleet/node_rollout.h"

#include <algorithm>

#include "agent/fleet/mark.h"
#include "agent/slurm/reason.h"
#include "agent/successor.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/retry.h"

namespace slurmboot {
namespace {

/// Why no job of ours can run there; empty if one can.
std::string obstacle_on(const SlurmNode& node) {
  if (const auto reason = Reason::parse(node.reason); reason && !reason->bundle.empty())
    return "its boot failed, so it has no slurmd";
  if (node.is("DOWN") || (node.is("DRAIN") && !node.reason.starts_with(kDrainPrefix)))
    return "down or drained: " + node.reason;
  if (node.is("NOT_RESPONDING")) return "unreachable";
  return node.partitions.empty() ? "in no partition" : "";
}

}  // namespace

NodeRollout::NodeRollout(const AgentOptions& options, std::string channel, std::string digest,
                         RolloutProgress& progress)
    : options_(options),
      channel_(std::move(channel)),
      digest_(std::move(digest)),
      progress_(progress),
      fences_(control_) {}

std::string NodeRollout::run() {
  const auto deadline = deadline_after(options_.rollout.timeout);
  std::string stop;
  try {
    for (;;) {
      const auto start = Clock::now();
      survey();
      fences_.renew();
      stop = Clock::now() >= deadline ? "time is up" : reason_to_stop();
      if (stop.empty()) start_more();
      lower_fences(!stop.empty());
      show_progress();
      const bool has_work = std::ranges::any_of(progress_, [&](const auto& it) {
        return it.second.state == State::kUpdating ||
               (stop.empty() && it.second.state == State::kWaiting && !it.second.is_stuck);
      });
      if (!has_work || Clock::now() >= deadline) break;
      // Slurm tells no one of a change, and a large cluster's controller must not spend its time on
      // us.
      pause_for(std::clamp<Milliseconds>(
          std::chrono::duration_cast<Milliseconds>(2 * (Clock::now() - start)), Milliseconds(250),
          Seconds(5)));
    }
  } catch (const Error& error) {
    dismiss_interrupt();
    stop = error.what();
  }
  // A node that is still updating keeps its fence.
  retry({Clock::now() + Seconds(30), Seconds(1), say_nothing}, [&] {
    lower_fences(true);
    if (fences_.nodes().size() > count(State::kUpdating))
      throw TransientError("cannot delete the reservations named {}-*", kRolloutName);
  });
  return stop;
}

void NodeRollout::survey() {
  jobs_.clear();
  if (count(State::kUpdating) > 0) {
    const Strings query{"squeue",           "--all",       "--noheader",
                        "--states=all",     "--user=root", std::string("--name=") + kRolloutName,
                        "--format=%i|%T|%r"};
    for (const std::string& line : split(control_.must(query), "\n"))
      jobs_[line.substr(0, line.find('|'))] = split(line, "|");
  }
  // A controller that restarts, or hands over to its backup, is silent for a while.
  retry({Clock::now() + Seconds(300)}, [&] { nodes_ = control_.nodes(); });
  for (const auto& [name, node] : nodes_) {
    // Before 23.11, a login node has a slurmd too.
    if (!node.is("DYNAMIC_NORM") || !node.partitions.empty()) look_at(node, progress_[name]);
  }
  for (auto& [name, progress] : progress_) {
    if (!nodes_.contains(name) &&
        (progress.state == State::kWaiting || progress.state == State::kUpdating))
      progress = {State::kGone};
  }
}

void NodeRollout::look_at(const SlurmNode& node, NodeProgress& progress) {
  if (progress.state == State::kUpdating) return follow(node, progress);
  if (progress.state == State::kFailed) return;
  const auto mark = Mark::of(node);
  if (!node.is_on()) {
    progress = {node.is_coming() && !node.is("DOWN") ? State::kWaiting : State::kGone,
                "it is booting"};
  } else if (mark && mark->outcome == "applied" && digest_.starts_with(mark->bundle)) {
    progress = {State::kApplied};
  } else if (const std::string obstacle = obstacle_on(node); !obstacle.empty()) {
    progress = {State::kWaiting, obstacle, true};
  } else if (!tried_.contains(node.name)) {
    progress = {State::kWaiting, node.is_busy() ? "jobs are running" : "its turn has not come"};
  }
}

void NodeRollout::follow(const SlurmNode& node, NodeProgress& progress) {
  const auto mark = node.comment == progress.comment ? std::nullopt : Mark::of(node);
  const auto reason = Reason::parse(node.reason);
  const Strings job = jobs_.contains(progress.job) ? jobs_.at(progress.job)
                                                   : Strings{progress.job, "COMPLETED", ""};
  if (mark && mark->outcome == "applied" && digest_.starts_with(mark->bundle)) {
    finish(node, progress, State::kApplied, "");
  } else if (mark && mark->outcome == "deferred") {
    finish(node, progress, State::kWaiting, "a change was deferred");
  } else if (mark && (mark->outcome == "failed" || job.at(1) == "COMPLETED")) {
    const std::string cause = node.reason.starts_with(kDrainPrefix)
                                  ? node.reason.substr(kDrainPrefix.size())
                                  : "see `bundle why`";
    finish(node, progress, State::kFailed,
           mark->outcome == "failed" ? cause : "it took bundle " + mark->bundle + " instead");
  } else if (reason && !reason->bundle.empty()) {
    finish(node, progress, State::kFailed, reason->text);
  } else if (!node.is_on()) {
    finish(node, progress, State::kGone, "");
  } else if (job.at(1) == "FAILED") {
    finish(node, progress, State::kFailed, "its job could not start the agent");
  } else if (job.at(1) != "COMPLETED" && Clock::now() - progress.submitted > Seconds(120)) {
    finish(node, progress, State::kWaiting,
           "Slurm does not run its job: " + job.at(1) + " " + job.back());
  }
}

void NodeRollout::finish(const SlurmNode& node, NodeProgress& progress, State state,
                         std::string detail) {
  if (state != State::kApplied) {
    control_.call({"scancel", progress.job});
    const bool must_drain =
        !progress.drain_reason.empty() && node.is_on() && !node.is("DRAIN") && !node.is("DOWN");
    if (must_drain)
      control_.try_update({node.name}, {"State=DRAIN", "Reason=" + progress.drain_reason});
  }
  if (state == State::kFailed) log::error("{}: {}", node.name, detail);
  progress = {state, std::move(detail), true};
}

void NodeRollout::start_more() {
  const bool is_canary = count(State::kApplied) == 0;
  const size_t live = progress_.size() - count(State::kGone);
  const size_t width =
      is_canary ? 1 : options_.rollout.batch.value_or(std::max<size_t>(1, live / 10));
  // A node that has failed before is the best canary, and otherwise must not hold up the others.
  std::vector<const SlurmNode*> queue;
  for (const auto& [name, progress] : progress_) {
    if (progress.state == State::kWaiting && !progress.is_stuck && nodes_.at(name).is_on())
      queue.push_back(&nodes_.at(name));
  }
  std::ranges::stable_sort(queue, {}, [&](const SlurmNode* node) {
    return std::tuple(node->is_busy(), !fences_.nodes().contains(node->name),
                      node->is("DRAIN") != is_canary);
  });
  size_t updating = count(State::kUpdating);
  size_t emptying = 0;
  for (const SlurmNode* node : queue) {
    const bool is_fenced = fences_.nodes().contains(node->name);
    if (node->is_busy()) {
      // While there is a canary to wait for, no node is kept from taking jobs.
      const bool awaits_canary = is_canary && updating > 0;
      if (is_fenced) {
        ++emptying;
      } else if (emptying < width && !awaits_canary) {
        fences_.raise(node->name);
        ++emptying;
      }
    } else if (updating < width) {
      // A job may start up to the moment of the fence, so only the next survey shows it to be free.
      is_fenced ? start(*node, progress_.at(node->name)) : fences_.raise(node->name);
      ++updating;
    }
  }
}

void NodeRollout::start(const SlurmNode& node, NodeProgress& progress) {
  tried_.insert(node.name);
  if (!node.answers(slurmd_port_)) {
    progress = {State::kWaiting, "unreachable", true};
    return;
  }
  // Outside the job, whose cgroup would limit the runners and end the daemons that they start.
  std::string script =
      "exec systemd-run --collect --property=KillMode=process "
      "--property=StandardOutput=journal+console";
  for (const std::string& word :
       {fmt::format("--setenv={}={}", kRolloutBundleVariable, digest_),
        fmt::format("--setenv={}={}", kRolloutNodeVariable, node.name), boot_agent_path().string(),
        std::string("--channel"), replace_all(channel_, "$", "$$")}) {
    script += " " + shell_quote(word);
  }
  progress = {.state = State::kUpdating,
              .submitted = Clock::now(),
              .comment = node.comment,
              .drain_reason = node.reason};
  if (node.is("DRAIN")) control_.update({node.name}, {"State=UNDRAIN"});
  const ExitStatus status = control_.call(
      {"sbatch", "--parsable", "--no-requeue", "--time=5", "--chdir=/", "--output=/dev/null",
       std::string("--job-name=") + kRolloutName, "--reservation=" + Fences::name_for(node.name),
       "--partition=" + node.partitions.front(), "--nodelist=" + node.name, "--wrap=" + script});
  if (status.ok()) progress.job = split(split(status.output, "\n").back(), ";").front();
  if (!status.ok())
    finish(SlurmNode{node.name}, progress, State::kWaiting, "sbatch " + status.describe());
}

void NodeRollout::lower_fences(bool is_stopping) {
  for (const std::string& name : std::set(fences_.nodes())) {
    const NodeProgress progress =
        progress_.contains(name) ? progress_.at(name) : NodeProgress{State::kGone};
    const bool is_next = progress.state == State::kWaiting && !progress.is_stuck && !is_stopping;
    if (progress.state != State::kUpdating && !is_next) fences_.lower(name);
  }
}

size_t NodeRollout::count(State state) const {
  return static_cast<size_t>(
      std::ranges::count_if(progress_, [&](const auto& it) { return it.second.state == state; }));
}

std::string NodeRollout::reason_to_stop() const {
  const size_t failed = count(State::kFailed);
  if (failed > 0 && count(State::kApplied) == 0) return "the canary failed";
  return failed >= options_.rollout.max_failures
             ? fmt::format("{} failed, and --max-failures is {}", failed,
                           options_.rollout.max_failures)
             : "";
}

void NodeRollout::show_progress() {
  const std::string line =
      fmt::format("{} applied, {} updating, {} waiting, {} failed", count(State::kApplied),
                  count(State::kUpdating), count(State::kWaiting), count(State::kFailed));
  if (std::exchange(shown_, line) != line) log::info("{}", line);
}

}  // namespace slurmboot
