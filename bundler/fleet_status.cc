#include "bundler/fleet_status.h"

#include "base/host_list.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/sha256.h"
#include "bundler/event_source.h"

namespace slurmboot {
namespace {

/// What is known of one node and one of its bundles.
struct Standing {
  /// Its latest, as changed by what a controller said since.
  Event last;
  /// Of the first run on its VM that went well.
  std::optional<double> boot_seconds;
  bool is_deleted = false;

  bool is_pending() const {
    return last.state == "running" || last.state == "rebooting" || last.state == "starting" ||
           last.state == "unknown";
  }
};

using Standings = std::map<std::pair<std::string, std::string>, Standing>;

void apply(const Event& event, Standing& standing) {
  if (event.kind == "run") {
    standing = {event, standing.boot_seconds};
    if (!standing.boot_seconds && (event.state == "ready" || event.state == "degraded"))
      standing.boot_seconds = event.seconds;
  } else if (event.state == "created" || event.state == "started") {
    standing = {{.time = event.time, .state = "starting"}};
  } else if (event.state == "not created") {
    standing = {{.time = event.time,
                 .state = "failed",
                 .step = "creating its VM",
                 .error = event.error,
                 .is_failure = true}};
  } else if (event.state == "failed to boot" && !standing.last.is_failure) {
    // It hung, or its own events were lost.
    standing.last = {.time = event.time,
                     .state = "failed",
                     .wanted = standing.last.wanted,
                     .error = event.error,
                     .is_failure = true};
  } else if (event.state == "deleted" || event.state == "stopped" || event.state == "lost") {
    standing.is_deleted = true;
    if (!standing.last.is_failure) standing.last.state = "gone";
  }
}

Standings standings_of(const std::vector<Event>& events, const Strings& wanted) {
  const std::set<std::string> names(std::from_range, wanted);
  Standings standings;
  for (const Event& event : events) {
    for (const std::string& node : event.node) {
      if (names.empty() || names.contains(node)) apply(event, standings[{node, event.channel}]);
    }
  }
  std::erase_if(standings, [](const auto& it) { return it.second.last.state.empty(); });
  for (const std::string& name : names) {
    const auto found = standings.lower_bound({name, ""});
    if (found == standings.end() || found->first.first != name)
      standings[{name, ""}].last.state = "unknown";
  }
  return standings;
}

Standings await_standings(const BundleOptions& options, bool& is_settled) {
  EventSource source(options);
  const Strings wanted = expand_hosts(options.nodes);
  std::vector<Event> events;
  Standings standings;
  double since = source.start();
  const auto deadline = deadline_after(Seconds(options.timeout));
  for (size_t shown = SIZE_MAX;;) {
    const double asked = wall_time();
    std::erase_if(events, [&](const Event& event) { return event.time >= since; });
    std::ranges::move(source.read(since, {{"kind", {"run", "fleet"}}}), std::back_inserter(events));
    // An event may arrive well after its time.
    since = std::max(since, asked - 600);
    standings = standings_of(events, wanted);
    const auto pending = static_cast<size_t>(
        std::ranges::count_if(standings, [](const auto& it) { return it.second.is_pending(); }));
    is_settled = !standings.empty() && pending == 0;
    if (!options.wait || is_settled || Clock::now() >= deadline) return standings;
    if (std::exchange(shown, pending) != pending)
      log::info("waiting for {}", standings.empty()
                                      ? "a first node"
                                      : fmt::format("{} of {} nodes", pending, standings.size()));
    // A project may list its logs 60 times a minute.
    pause_for(Seconds(2));
  }
}

}  // namespace

int show_fleet_status(const BundleOptions& options) {
  bool is_settled = false;
  const Standings standings = await_standings(options, is_settled);
  Json json{{"nodes", Json::array()}, {"failures", Json::array()}};
  std::map<Strings, std::pair<Strings, std::vector<double>>> rows;
  std::map<Strings, std::pair<Strings, std::string>> causes;
  for (const auto& [key, standing] : standings) {
    const Event& last = standing.last;
    json["nodes"].push_back({{"node", key.first},
                             {"channel", key.second},
                             {"state", last.state},
                             {"bundle", last.bundle},
                             {"wanted", last.wanted},
                             {"boot_seconds", standing.boot_seconds},
                             {"time", format_time(last.time)},
                             {"deleted", standing.is_deleted}});
    auto& [names, times] = rows[{last.state, short_digest(last.wanted)}];
    names.push_back(key.first);
    if (standing.boot_seconds) times.push_back(*standing.boot_seconds);
    if (!last.is_failure) continue;
    auto& cause = causes[{last.step, replace_all(last.error, key.first, "NODE"), last.wanted}];
    cause.first.push_back(key.first);
    cause.second = last.output;
  }

  constexpr const char* kRow = "{:<11}{:>6}  {:<14}{:<18}{}\n";
  std::string text = fmt::format(kRow, "STATE", "NODES", "BUNDLE", "BOOT, s", "NAMES");
  for (const auto& [key, row] : rows) {
    const auto [least, most] = std::ranges::minmax_element(row.second);
    const std::string times =
        row.second.empty()
            ? ""
            : fmt::format(fmt::runtime(row.second.size() > 1 ? "{:.1f} to {:.1f}" : "{:.1f}"),
                          *least, *most);
    text += fmt::format(kRow, key[0], row.first.size(), key[1], times, compress_hosts(row.first));
  }
  for (const auto& [key, cause] : causes) {
    json["failures"].push_back({{"step", key[0]},
                                {"error", key[1]},
                                {"bundle", key[2]},
                                {"nodes", cause.first},
                                {"output", cause.second}});
    text += fmt::format("\n{} failed: {}{}{}\n{}", compress_hosts(cause.first), key[0],
                        key[0].empty() ? "" : ": ", key[1], indented(cause.second));
  }
  report(options, json,
         standings.empty() ? "no node has reported in the last " + options.since + "\n"
                           : printable(text));
  return !causes.empty() ? kExitFailed : options.wait && !is_settled ? kExitDeferred : kExitDone;
}

}  // namespace slurmboot
