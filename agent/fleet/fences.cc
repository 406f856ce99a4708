#include "agent/fleet/fences.h"

#include "agent/fleet/mark.h"

namespace slurmboot {
namespace {

constexpr const char* kEnd = "EndTime=now+15minutes";

}  // namespace

Fences::Fences(Control control) : control_(std::move(control)) {
  const std::string start = "ReservationName=" + name_for("");
  for (const std::string& word :
       split(control_.must({"scontrol", "show", "reservations"}), " \n")) {
    if (word.starts_with(start)) nodes_.insert(word.substr(start.size()));
  }
}

std::string Fences::name_for(const std::string& node) { return kRolloutName + ("-" + node); }

void Fences::raise(const std::string& node) {
  if (nodes_.contains(node)) return;
  control_.must({"scontrol", "create", "reservation", "ReservationName=" + name_for(node),
                 "Nodes=" + node, "Users=root", "StartTime=now", kEnd, "Flags=MAINT,IGNORE_JOBS"});
  nodes_.insert(node);
}

void Fences::lower(const std::string& node) {
  if (!nodes_.contains(node)) return;
  const Strings remove{"scontrol", "delete", "ReservationName=" + name_for(node)};
  // Slurm refuses for as long as our own job there has not quite ended.
  if (control_.call(remove).ok() ||
      !control_.call({"scontrol", "show", "reservation", name_for(node)}).ok())
    nodes_.erase(node);
}

void Fences::renew() {
  if (Clock::now() < next_renewal_) return;
  next_renewal_ = Clock::now() + Seconds(300);
  std::erase_if(nodes_, [&](const std::string& node) {
    return !control_.call({"scontrol", "update", "ReservationName=" + name_for(node), kEnd}).ok() &&
           !control_.call({"scontrol", "show", "reservation", name_for(node)}).ok();
  });
}

}  // namespace slurmboot
