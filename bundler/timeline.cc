#include "bundler/timeline.h"

#include "base/sha256.h"
#include "bundler/event_source.h"

namespace slurmboot {
namespace {

struct Timeline {
  /// The last word of the last run, and of each of its steps.
  std::optional<Event> run;
  std::vector<Event> steps;
  /// What controllers did to its last VM.
  std::vector<Event> fleet;
};

Timeline timeline_of(const std::vector<Event>& events) {
  Timeline timeline;
  for (const Event& event : events) {
    if (event.kind == "fleet") {
      if (event.state == "created" || event.state == "started" || event.state == "not created")
        timeline = {};
      timeline.fleet.push_back(event);
      continue;
    }
    if (timeline.run && timeline.run->run != event.run) timeline = {.fleet = timeline.fleet};
    if (event.kind == "run") timeline.run = event;
    if (event.kind != "step") continue;
    if (!timeline.run)
      timeline.run = {
          .run = event.run, .started = event.started, .state = "running", .wanted = event.wanted};
    const auto known = std::ranges::find(timeline.steps, event.step, &Event::step);
    (known == timeline.steps.end() ? timeline.steps.emplace_back() : *known) = event;
  }
  // A step that never ended lasted until its VM did, or lasts until now.
  const bool has_ended =
      timeline.run && !timeline.fleet.empty() && timeline.fleet.back().time > timeline.run->started;
  for (Event& step : timeline.steps) {
    if (step.state == "running")
      step.seconds =
          std::max(0.0, (has_ended ? timeline.fleet.back().time : wall_time()) - step.started);
  }
  std::ranges::stable_sort(timeline.steps, {}, &Event::started);
  return timeline;
}

std::string describe_steps(const std::vector<Event>& steps) {
  constexpr double kWidth = 30;
  double length = 0.001;
  for (const Event& step : steps)
    length = std::max(length, step.started + step.seconds - steps.front().started);
  std::string text;
  for (const Event& step : steps) {
    const auto column = [&](double seconds) {
      return static_cast<size_t>(std::clamp(seconds / length * kWidth, 0.0, kWidth));
    };
    const std::string bar =
        std::string(std::min<size_t>(column(step.started - steps.front().started), kWidth - 1),
                    ' ') +
        std::string(std::max<size_t>(1, column(step.seconds)), '#');
    const bool is_unfinished = step.state == "running";
    text += fmt::format("  |{:<30.30}|{:>9.3f} s  {:<11}{}{}{}\n{}", bar, step.seconds,
                        is_unfinished ? "unfinished" : step.state, step.step,
                        step.error.empty() ? "" : ": ", step.error,
                        is_unfinished || step.is_failure ? indented(step.output) : "");
  }
  return text;
}

}  // namespace

int show_timeline(const BundleOptions& options) {
  EventSource source(options);
  std::set<std::string> runs;
  const Timeline timeline =
      timeline_of(source.read(source.start(), {{"node", {options.nodes}}}, [&](const Event& event) {
        if (!event.run.empty()) runs.insert(event.run);
        return runs.size() > 1;
      }));
  if (!timeline.run && timeline.fleet.empty()) {
    throw Error(
        "{} has not reported in the last {}; check its name, --project, and that its service "
        "account has roles/logging.logWriter",
        options.nodes, options.since);
  }
  const auto clock = [](double time) {
    return replace_all(format_time(time).substr(0, 19), "T", " ") + " UTC";
  };
  std::string text = options.nodes + ": its agent sent no word\n";
  if (const auto& run = timeline.run) {
    text =
        fmt::format("{}: {}, bundle {}, begun {}\n{}", options.nodes,
                    run->state == "running" ? "its run has not ended" : run->state,
                    short_digest(run->wanted), clock(run->started), describe_steps(timeline.steps));
    if (run->step.empty() && !run->error.empty()) text += "  " + run->error + "\n";
  }
  Json fleet = Json::array();
  for (const Event& event : timeline.fleet) {
    text += fmt::format("{}  {}{}{}\n", clock(event.time), event.state,
                        event.error.empty() ? "" : ": ", event.error);
    fleet.push_back({{"time", event.time}, {"action", event.state}, {"detail", event.error}});
  }
  report(options,
         {{"node", options.nodes}, {"run", timeline.run}, {"steps", timeline.steps}, {"vm", fleet}},
         printable(text));
  return kExitDone;
}

}  // namespace slurmboot
