#include "bundler/event_source.h"

#include "cloud/endpoints.h"
#include "cloud/metadata.h"

namespace slurmboot {
namespace {

/// As `gcloud config set project` left it.
std::string gcloud_project() {
  std::string name = environment_value("CLOUDSDK_ACTIVE_CONFIG_NAME");
  if (name.empty())
    name = trim(read_file_if_present(gcloud_directory() / "active_config").value_or("default"));
  std::string section;
  for (const std::string& line :
       split(read_file_if_present(gcloud_directory() / "configurations" / ("config_" + name))
                 .value_or(""),
             "\n")) {
    const Strings words = split(line, " =\r");
    if (line.starts_with('[')) section = trim(line);
    if (section == "[core]" && words.size() == 2 && words[0] == "project") return words[1];
  }
  return "";
}

double seconds_in(const std::string& duration) {
  const std::map<char, double> units{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  const auto count = parse_number<uint16_t>(duration.substr(0, duration.size() - 1));
  if (!count || !units.contains(duration.back()))
    throw InputError("--since is not a length of time; write it like 30m, 12h or 7d");
  return *count * units.at(duration.back());
}

}  // namespace

EventSource::EventSource(const BundleOptions& options)
    : project_(options.project),
      channel_(options.channel.empty() ? "" : ObjectName::parse(options.channel).url()),
      start_(std::max(0.0, wall_time() - seconds_in(options.since))) {
  for (const char* variable : {"CLOUDSDK_CORE_PROJECT", "GOOGLE_CLOUD_PROJECT"}) {
    if (project_.empty()) project_ = environment_value(variable);
  }
  if (project_.empty()) project_ = gcloud_project();
  if (const auto metadata = metadata_endpoint(); metadata && project_.empty())
    project_ = read_metadata(admin_.http, *metadata, "project/project-id");
  if (!is_word(project_, "-.:"))
    throw InputError("the nodes' project is not known; pass --project");
}

std::vector<Event> EventSource::read(double since, std::map<std::string, Strings> conditions,
                                     const std::function<bool(const Event&)>& is_enough) {
  if (!channel_.empty()) conditions["channel"] = {channel_};
  return read_events(admin_.api, project_, since, conditions, is_enough);
}

}  // namespace slurmboot
