#include "agent/slurm/control.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <utility>

#include "base/error.h"
#include "base/host_list.h"
#include "base/log.h"

namespace slurmboot {

Command Control::command(Strings argv) const {
  Command made{.argv = std::move(argv),
               .environment = {{"SLURM_TIME_FORMAT", "%s"}},
               .timeout = Seconds(90)};
  if (!conf_server_.empty()) made.environment["SLURM_CONF_SERVER"] = conf_server_;
  return made;
}

ExitStatus Control::call(Strings argv) const { return run(command(std::move(argv))); }

std::string Control::must(const Strings& argv) const {
  const ExitStatus status = call(argv);
  if (!status.ok()) throw Error("{} {} {}", argv.at(0), argv.at(1), status.describe());
  return status.output;
}

void Control::require_answer() const {
  const ExitStatus status = call({"scontrol", "show", "partition"});
  if (!status.ok())
    throw TransientError("the controller does not answer: scontrol {}", status.describe());
}

std::string Control::slurmd_port() const {
  for (const std::string& line : split(must({"scontrol", "show", "config"}), "\n")) {
    if (line.starts_with("SlurmdPort ")) return split(line, " ").back();
  }
  throw Error("scontrol show config does not tell SlurmdPort");
}

Strings Control::controllers_up() const {
  Strings hosts;
  // Slurmctld(primary) at HOST is UP
  for (const std::string& line : split(call({"scontrol", "ping"}).output, "\n")) {
    const Strings words = split(line, " ");
    if (line.ends_with(" is UP") && words.size() == 5) hosts.push_back(words[2]);
  }
  return hosts;
}

bool Control::is_in_charge(const std::string& host) const {
  const Strings up = controllers_up();
  return !up.empty() && up.front() == host;
}

SlurmNodes Control::show(Strings argv) const {
  // All of it is needed, however large the cluster.
  std::string text;
  Command made = command(std::move(argv));
  made.on_output = [&](std::string_view bytes) { text += bytes; };
  ExitStatus status = run(made);
  if (status.ok()) return parse_nodes(text);
  status.output = std::move(text);
  throw TransientError("the controller does not tell of its nodes: scontrol {}", status.describe());
}

SlurmNode Control::node(const std::string& name) const {
  const SlurmNodes found = show({"scontrol", "show", "node", name});
  if (!found.contains(name)) throw TransientError("the controller does not know {}", name);
  return found.at(name);
}

SlurmNode Control::glance_at(const std::string& name) const {
  const ExitStatus status = call({"sinfo", "--all", "--noheader", "--Node", "--nodes=" + name,
                                  "--Format=StateComplete:\t,Reason:\t,Comment:"});
  if (!status.ok())
    throw TransientError("the controller does not tell of {}: sinfo {}", name, status.describe());
  const Strings lines = split(status.output, "\n");
  const Strings fields = lines.empty() ? Strings() : split(lines.back(), "\t");
  // sinfo leaves out a node that is in no partition.
  if (fields.size() != 3) return node(name);
  SlurmNode seen{.name = name,
                 .states = split(boost::to_upper_copy(fields[0]), "+*"),
                 .reason = fields[1],
                 .comment = fields[2] == "(null)" ? "" : trim(fields[2])};
  seen.drop_stale_reason();
  if (seen.reason == "none") seen.reason.clear();
  return seen;
}

std::vector<Strings> in_parts(const Strings& names) {
  constexpr size_t kMostNames = 2000;
  std::vector<Strings> parts;
  for (const std::string& name : names) {
    (parts.empty() || parts.back().size() == kMostNames ? parts.emplace_back() : parts.back())
        .push_back(name);
  }
  return parts;
}

void Control::update(const Strings& names, const Strings& changes) const {
  for (const Strings& part : in_parts(names)) {
    Strings argv{"scontrol", "update", "NodeName=" + compress_hosts(part)};
    argv.append_range(changes);
    must(argv);
  }
}

void Control::try_update(const Strings& names, const Strings& changes) const {
  try {
    update(names, changes);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    log::warn("{} for {}: {}", changes.front(), compress_hosts(names), error.what());
  }
}

}  // namespace slurmboot
