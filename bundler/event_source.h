#pragma once

#include "bundler/admin.h"
#include "cloud/events.h"

namespace slurmboot {

/// The events that `status` and `why` are asked about.
class EventSource {
 public:
  /// Throws InputError if no project is named.
  explicit EventSource(const BundleOptions& options);

  /// As `read_events`, for the options' channel if they name one.
  std::vector<Event> read(double since, std::map<std::string, Strings> conditions,
                          const std::function<bool(const Event&)>& is_enough = {});

  /// The start of the time that the options ask about.
  double start() const { return start_; }

 private:
  Admin admin_{kStorageViewer};
  std::string project_;
  std::string channel_;
  double start_;
};

}  // namespace slurmboot
