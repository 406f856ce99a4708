#include "agent/slurm/control.h"

#include <netdb.h>
#include <sys/socket.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/host_list.h"
#include "base/log.h"

namespace slurmboot {
namespace {

void read_field(SlurmNode& node, std::string_view key, std::string_view value) {
  const auto time = [&] { return parse_number<std::time_t>(value).value_or(0); };
  if (key == "NodeAddr") node.address = value;
  if (key == "Port") node.port = value;
  if (key == "State") node.states = split(value, "+*");
  if (key == "Partitions") node.partitions = split(value, ",");
  if (key == "BootTime") node.boot_time = time();
  if (key == "SlurmdStartTime") node.slurmd_start = time();
  if (key == "LastBusyTime") node.last_busy = time();
}

void drop_stale_reason(SlurmNode& node) {
  if (!node.is("DOWN") && !node.is("DRAIN") && !node.is("FAIL"))
    node.has_stale_reason = std::exchange(node.reason, {}) != "none";
}

/// TEXT [USER@TIME]
void read_reason(SlurmNode& node, std::string_view text) {
  const size_t at = text.rfind('@');
  const auto time = at == text.npos
                        ? std::nullopt
                        : parse_number<std::time_t>(text.substr(at + 1, text.size() - at - 2));
  node.reason = time ? text.substr(0, text.rfind(" [")) : text;
  node.reason_time = time.value_or(0);
}

}  // namespace

bool SlurmNode::answers(const std::string& slurmd_port) const {
  try {
    require_listener(address, port.empty() ? slurmd_port : port);
    return true;
  } catch (const TransientError&) {
    return false;
  }
}

SlurmNodes parse_nodes(std::string_view text) {
  SlurmNodes nodes;
  SlurmNode* node = nullptr;
  for (std::string_view line : split_lines(text)) {
    if (line.starts_with("NodeName=")) {
      const std::string name(line.substr(9, line.find(' ') - 9));
      node = &(nodes[name] = {.name = name, .address = name});
    }
    if (node == nullptr) continue;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ')));
    // These three hold free text, each on a line of its own.
    if (line.starts_with("Reason=")) {
      read_reason(*node, line.substr(7));
      drop_stale_reason(*node);
    } else if (line.starts_with("Comment=")) {
      node->comment = trim(line.substr(8));
    } else if (!line.starts_with("Extra=")) {
      for (size_t at = 0, end = 0; at < line.size(); at = end + 1) {
        end = std::min(line.size(), line.find(' ', at));
        const std::string_view word = line.substr(at, end - at);
        read_field(*node, word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
      }
    }
  }
  return nodes;
}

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

bool Control::is_in_charge(const std::string& host) const {
  // Slurmctld(primary) at HOST is UP
  for (const std::string& line : split(call({"scontrol", "ping"}).output, "\n")) {
    if (line.ends_with(" is UP")) return line.ends_with(" at " + host + " is UP");
  }
  return false;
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
  drop_stale_reason(seen);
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
    argv.insert(argv.end(), changes.begin(), changes.end());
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

void require_listener(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found); code != 0) {
    throw TransientError("cannot find {}: {}", host, gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    const UniqueFd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval limit{2, 0};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    if (::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) return;
  }
  throw TransientError("nothing answers on {}:{}", host, port);
}

}  // namespace slurmboot
