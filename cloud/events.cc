#include "cloud/events.h"

#include <algorithm>

#include "base/log.h"

namespace slurmboot {
namespace {

struct Payload : Event {};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Payload, format, kind, node, channel, run, time,
                                                started, state, step, bundle, wanted, exit_code,
                                                error, output, seconds, is_failure)

}  // namespace

void to_json(Json& out, const Event& event) { out = Payload{event}; }
void from_json(const Json& in, Event& event) { event = in.get<Payload>(); }

std::vector<Event> read_events(GoogleApi& api, const std::string& project, double since,
                               const std::map<std::string, Strings>& conditions,
                               const std::function<bool(const Event&)>& is_enough) {
  // log_id matches whether the project was named by its id or by its number.
  std::string filter =
      fmt::format("log_id(\"slurmboot\") AND timestamp>=\"{}\"", format_time(since));
  for (const auto& [field, values] : conditions) {
    Strings quoted;
    for (const std::string& value : values) quoted.push_back(to_text(value));
    filter += fmt::format(" AND jsonPayload.{}=({})", field, join(quoted, " OR "));
  }
  Json query{{"resourceNames", {"projects/" + project}},
             {"filter", filter},
             {"orderBy", "timestamp desc"},
             {"pageSize", 1000}};
  std::vector<Event> events;
  for (bool has_more = true; has_more;) {
    const Json page = api.call({"logging", "/v2/entries:list", "roles/logging.viewer", "POST",
                                query.dump(), Seconds(120)});
    query["pageToken"] = page.value("nextPageToken", "");
    has_more = !page.value("nextPageToken", "").empty();
    for (const Json& entry : page.value("entries", Json::array())) {
      // Anyone with the role can write to this log.
      try {
        Event event = entry.at("jsonPayload").get<Event>();
        if (event.format > Event().format)
          throw Error("the events are of a newer format; use a newer slurmboot");
        if (is_enough && is_enough(event)) has_more = false;
        events.push_back(std::move(event));
      } catch (const Json::exception&) {
        log::warn("skipping a log entry that is not one of slurmboot's");
      }
    }
  }
  std::ranges::reverse(events);
  std::ranges::stable_sort(events, {}, &Event::time);
  return events;
}

}  // namespace slurmboot
