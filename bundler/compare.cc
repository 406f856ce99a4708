#include "bundler/compare.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/diff.h"
#include "base/json.h"
#include "manifest/audience.h"
#include "manifest/chunk_codec.h"

namespace slurmboot {
namespace {

constexpr size_t kMostDiffs = 50;

/// Things by subject, as they stand in a manifest.
using Items = std::map<std::string, Json>;

std::string changed_fields(const Json& before, const Json& after) {
  std::string text;
  for (const auto& [key, value] : after.items()) {
    const Json& old = before.at(key);
    if (old == value || key == "payload") continue;
    text += key == "content" ? unified_diff(old.get<std::string>(), value.get<std::string>())
                             : fmt::format("{}: {} -> {}\n", key, old.dump(), value.dump());
  }
  return text;
}

/// One version of a runner's files.
class Tree {
 public:
  Tree(const Archive& archive, const Runner& runner)
      : payload_(runner.payload),
        read_([&archive](const Chunk& chunk) { return decompress(archive.frame(chunk), chunk); }),
        entries_(read_entries(payload_, read_)) {}

  const std::vector<Entry>& entries() const { return entries_; }

  const Entry* find(const std::string& path) const { return find_entry(entries_, path); }

  std::string content(const Entry& entry) const {
    return read_contents(payload_, entries_, {static_cast<size_t>(&entry - entries_.data())},
                         read_)[0];
  }

 private:
  const Payload& payload_;
  ChunkReader read_;
  std::vector<Entry> entries_;
};

std::string changed_files(const Tree& before, const Tree& after) {
  std::string text;
  size_t diffs = 0;
  for (const Entry& entry : before.entries()) {
    if (after.find(entry.path) == nullptr) text += fmt::format("removed {}\n", entry.path);
  }
  for (const Entry& entry : after.entries()) {
    const Entry* old = before.find(entry.path);
    if (old != nullptr && old->kind == entry.kind && old->value == entry.value) continue;
    text += fmt::format("{} {}\n", old == nullptr ? "added" : "changed",
                        entry.path.empty() ? "content" : entry.path);
    if (old != nullptr && old->is_file() && entry.is_file() &&
        std::max(old->size, entry.size) <= kMaxDiffBytes && ++diffs <= kMostDiffs) {
      text += unified_diff(before.content(*old), after.content(entry));
    }
  }
  return text;
}

Items slurm_items(const Cluster& cluster) {
  Items items;
  const Json all = json_of(cluster);
  items["cluster"] = {{"name", cluster.name},
                      {"install_ansible", cluster.install_ansible},
                      {"follow_channel", cluster.follow_channel}};
  if (!cluster.controller) return items;
  const auto add = [&](const std::string& subject, Json item) {
    for (const char* compared_elsewhere : {"scope", "network_storage", "hooks"}) {
      item.erase(compared_elsewhere);
    }
    items[subject] = std::move(item);
  };
  add("controller", all["controller"]);
  for (const Json& hook : all["controller"]["hooks"]) {
    add(hook.value("kind", "") + " " + hook.value("filename", ""), hook);
  }
  for (const Json& nodeset : all["nodesets"]) add("nodeset " + nodeset.value("name", ""), nodeset);
  for (const Json& one : all["partitions"])
    add("partition " + one.value("partition_name", ""), one);
  return items;
}

class Comparison {
 public:
  Comparison(const Archive& before, const Archive& after) : before_(before), after_(after) {}

  std::vector<Change> run() {
    const Cluster& old_cluster = before_.manifest().cluster;
    const Cluster& new_cluster = after_.manifest().cluster;
    std::set<std::string> done;
    for (const Cluster* cluster : {&new_cluster, &old_cluster}) {
      for (const Audience& audience : audiences_of(*cluster)) {
        if (done.insert(audience.label()).second) compare_audience(audience);
      }
    }
    compare_items(slurm_items(old_cluster), slurm_items(new_cluster), "");
    return std::move(changes_);
  }

 private:
  struct View {
    Items items;
    std::map<std::string, const Runner*> runners;
    Strings order;
  };

  static View view_of(const Cluster& cluster, const Audience& audience) {
    View view;
    for (const Runner* runner : runners_for(cluster, audience)) {
      const std::string& subject = view.order.emplace_back("runner " + runner->name);
      view.runners[subject] = runner;
      view.items[subject] = json_of(*runner);
      view.items[subject]["payload"] = runner->payload.digest;
    }
    for (const Mount& mount : mounts_for(cluster, audience)) {
      view.items["mount " + mount.local_mount] = json_of(mount);
    }
    return view;
  }

  void compare_audience(const Audience& audience) {
    old_ = view_of(before_.manifest().cluster, audience);
    new_ = view_of(after_.manifest().cluster, audience);
    const std::string nodes =
        audience.role == Role::kNone ? "nodes without a role" : audience.label();
    compare_items(old_.items, new_.items, nodes);
    std::erase_if(old_.order, [&](const auto& subject) { return !new_.items.contains(subject); });
    std::erase_if(new_.order, [&](const auto& subject) { return !old_.items.contains(subject); });
    if (old_.order != new_.order) record("the order of runners", "changed", "", {nodes});
  }

  void compare_items(const Items& before, const Items& after, const std::string& nodes) {
    const auto touched = [&](const std::string& subject) -> Strings {
      if (!nodes.empty()) return {nodes};
      if (subject.starts_with("partition ")) return {"controller"};
      if (subject.starts_with("nodeset ")) return {"controller", "nodeset:" + subject.substr(8)};
      if (subject == "cluster" || subject == "controller")
        return {"controller", "login", "compute"};
      return {"controller", "compute"};
    };
    for (const auto& [subject, item] : before) {
      if (!after.contains(subject)) record(subject, "removed", "", touched(subject));
    }
    for (const auto& [subject, item] : after) {
      const auto old = before.find(subject);
      if (old == before.end()) {
        record(subject, "added", "", touched(subject));
      } else if (old->second != item) {
        record(subject, "changed", changed_fields(old->second, item) + file_changes(subject),
               touched(subject));
      }
    }
  }

  std::string file_changes(const std::string& subject) {
    if (!new_.runners.contains(subject)) return "";
    const Runner& before = *old_.runners.at(subject);
    const Runner& after = *new_.runners.at(subject);
    if (before.payload.digest == after.payload.digest) return "";
    const auto [known, is_new] =
        file_changes_.try_emplace(before.payload.digest + after.payload.digest);
    if (is_new) known->second = changed_files(Tree(before_, before), Tree(after_, after));
    return known->second;
  }

  void record(const std::string& subject, const char* change, const std::string& detail,
              const Strings& nodes) {
    const auto [place, is_new] = places_.try_emplace(subject + change + detail, changes_.size());
    if (is_new) changes_.push_back({subject, change, detail});
    Strings& touched = changes_[place->second].nodes;
    touched.append_range(nodes);
  }

  const Archive& before_;
  const Archive& after_;
  View old_;
  View new_;
  std::map<std::string, std::string> file_changes_;
  std::map<std::string, size_t> places_;
  std::vector<Change> changes_;
};

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, subject, change, detail, nodes)

std::vector<Change> compare(const Archive& before, const Archive& after) {
  return Comparison(before, after).run();
}

std::string describe_changes(const std::vector<Change>& changes) {
  std::string text;
  for (const Change& change : changes) {
    text +=
        fmt::format("{} {}\n  on: {}\n", change.change, change.subject, join(change.nodes, ", "));
    for (const std::string_view line : split_lines(change.detail))
      text += fmt::format("    {}\n", line);
  }
  return changes.empty() ? "no node is affected\n" : text;
}

Json changes_report(const std::vector<Change>& changes) { return {{"changes", changes}}; }

}  // namespace slurmboot
