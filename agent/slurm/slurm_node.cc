#include "agent/slurm/slurm_node.h"

#include <utility>

#include "base/error.h"
#include "base/listener.h"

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

void SlurmNode::drop_stale_reason() {
  if (!is("DOWN") && !is("DRAIN") && !is("FAIL"))
    has_stale_reason = std::exchange(reason, {}) != "none";
}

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
      node->drop_stale_reason();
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

}  // namespace slurmboot
