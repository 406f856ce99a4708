#include "agent/fleet/resume.h"

#include "agent/fleet/inventory.h"
#include "agent/fleet/mark.h"
#include "agent/fleet/requests.h"
#include "base/parallel.h"

namespace slurmboot {
namespace {

/// The nodes that one request is for.
struct Batch {
  const Nodeset* nodeset;
  Strings nodes;
  /// A preserved TPU to start.
  const OwnVm* stopped = nullptr;
};

/// An admin may name a node that is up, and marking it down would kill its jobs.
Strings without_running(const Fleet& fleet, Strings names) {
  const SlurmNodes nodes = names.empty() ? SlurmNodes() : fleet.control.nodes();
  std::erase_if(names, [&](const std::string& name) {
    return nodes.contains(name) && nodes.at(name).is_on();
  });
  return names;
}

/// Marks the nodes down, and has Slurm suspend them, which deletes any VM that they have.
void refuse(Fleet& fleet, const Strings& nodes, const Reason& reason,
            const std::string& detail = "") {
  fleet.record({"not created", nodes, detail.empty() ? reason.text : detail, true});
  const Strings absent = without_running(fleet, nodes);
  mark_down(fleet.control, absent, reason);
  power_down(fleet.control, absent);
}

/// Runs `work`, and if it fails gives the nodes up with Google's error code as their reason.
void attempt(Fleet& fleet, const Strings& nodes, const std::function<void()>& work) {
  try {
    work();
  } catch (const Interrupted&) {
    throw;
  } catch (const ApiError& error) {
    refuse(fleet, nodes, {error.code}, error.what());
  } catch (const std::exception& error) {
    refuse(fleet, nodes, {"cannot create its VM; see fleet.log"}, error.what());
  }
}

void create_instances(Fleet& fleet, const Batch& batch) {
  const auto failures = fleet.instances.create(
      fleet.zones_of(*batch.nodeset), instances_request(fleet, *batch.nodeset, batch.nodes));
  std::map<std::string, Strings> by_code;
  for (const std::string& node : batch.nodes)
    by_code[failures.contains(node) ? failures.at(node) : ""].push_back(node);
  for (const auto& [code, nodes] : by_code)
    code.empty() ? fleet.record({"created", nodes}) : refuse(fleet, nodes, {code});
}

void create_slice(Fleet& fleet, const Batch& batch) {
  if (batch.stopped != nullptr) {
    fleet.tpus.start(*batch.stopped);
    return fleet.record({"started", batch.nodes});
  }
  const size_t hosts =
      fleet.tpus.create(fleet.zones_of(*batch.nodeset).front(), batch.nodes.front(),
                        tpu_request(fleet, *batch.nodeset, batch.nodes));
  if (hosts > 0 && hosts != batch.nodes.size())
    return refuse(fleet, batch.nodes, {fmt::format("tpu.hosts must be {}", hosts)});
  fleet.record({"created", batch.nodes});
}

/// A node may be powered down just as a rollout submits its job, and Slurm then asks for a new one.
Strings without_rollout_nodes(Fleet& fleet, Strings nodes) {
  const ExitStatus jobs =
      fleet.control.call({"squeue", "--all", "--noheader", "--user=root", "--states=CONFIGURING",
                          std::string("--name=") + kRolloutName, "--format=%N"});
  Strings unwanted = jobs.ok() ? split(jobs.output, "\n") : Strings();
  std::erase_if(unwanted, [&](const std::string& node) { return std::erase(nodes, node) == 0; });
  fleet.record({"left off", unwanted, "only a rollout asked for it"});
  power_down(fleet.control, unwanted);
  return nodes;
}

/// Decides what each node needs.
class Resumption {
 public:
  Resumption(Fleet& fleet, const Strings& nodes) : fleet_(fleet) {
    std::set<std::string> seen;
    for (const std::string& node : nodes) {
      const auto member = fleet.find(node);
      const Strings slice = member ? fleet.slice_of(*member) : Strings{node};
      if (!seen.insert(slice.front()).second) continue;
      if (!member) {
        unmanaged_.push_back(node);
      } else if (const Streak* streak = fleet.obstacle_to(*member->nodeset)) {
        reject(slice,
               {fmt::format("stopped after {} failures at {}", kFailuresToStop, streak->step),
                streak->bundle});
      } else {
        slices_.push_back({member->nodeset, slice});
        wanted_.append_range(slice);
      }
    }
  }

  void run() {
    if (!wanted_.empty()) attempt(fleet_, wanted_, [&] { make_batches(); });
    fleet_.record({"not created", unmanaged_, "in no elastic nodeset", true});
    fleet_.control.try_update(without_running(fleet_, unmanaged_),
                              {"State=DOWN", fmt::format("Reason={}", kAbsentReason)});
    for (const auto& [reason, nodes] : rejected_) refuse(fleet_, nodes, *Reason::parse(reason));
    // A TPU takes minutes, nearly all of it waiting.
    parallel_for(batches_.size(), 128, [&](size_t index, size_t /*worker*/) {
      const Batch& batch = batches_[index];
      attempt(fleet_, batch.nodes, [&] {
        batch.nodeset->tpu ? create_slice(fleet_, batch) : create_instances(fleet_, batch);
      });
    });
  }

 private:
  void reject(const Strings& nodes, const Reason& reason) {
    Strings& all = rejected_[reason.written()];
    all.append_range(nodes);
  }

  void make_batches() {
    // Stored first: whatever happens next, a sync knows where to look.
    fleet_.memory = FleetMemory::update([&](FleetMemory& memory) {
      for (const Batch& slice : slices_) {
        if (slice.nodeset->tpu) memory.tpu_zones.insert(fleet_.zones_of(*slice.nodeset).front());
        memory.has_instances = memory.has_instances || !slice.nodeset->tpu;
      }
    });
    inventory_.emplace(fleet_, wanted_);
    if (wanted_.size() > slices_.size()) power_up_whole_slices();
    Strings running;
    for (Batch& slice : slices_) {
      const OwnVm* vm = inventory_->own_vm_of(slice.nodes.front());
      if (inventory_->is_foreign(slice.nodes.front())) {
        reject(slice.nodes, {"name taken by a VM that is not ours"});
      } else if (vm != nullptr && vm->state == Vm::State::kUp) {
        running.append_range(slice.nodes);
      } else if (vm != nullptr &&
                 (vm->state != Vm::State::kStopped || !is_preserved(fleet_, *vm))) {
        reject(slice.nodes, {"its last VM is still there"});
      } else {
        slice.stopped = vm;
        add(slice);
      }
    }
    fleet_.record({"already there", running});
  }

  void add(const Batch& slice) {
    if (slice.nodeset->tpu) return batches_.push_back(slice);
    const int group = slice.nodeset->enable_placement
                          ? fleet_.find(slice.nodes[0])->index / kMostPerPlacement
                          : 0;
    const auto [open, is_new] = open_.try_emplace({slice.nodeset, group}, batches_.size());
    if (is_new || batches_[open->second].nodes.size() == kMostPerInsert) {
      open->second = batches_.size();
      batches_.push_back({slice.nodeset});
    }
    batches_[open->second].nodes.push_back(slice.nodes[0]);
  }

  /// Slurm may have asked for only some of a slice's nodes.
  void power_up_whole_slices() {
    const SlurmNodes nodes = fleet_.control.nodes();
    Strings others;
    for (const Batch& slice : slices_) {
      for (const std::string& name : slice.nodes.size() > 1 ? slice.nodes : Strings()) {
        if (nodes.contains(name) && nodes.at(name).is_off()) others.push_back(name);
      }
    }
    fleet_.control.try_update(others, {"State=POWER_UP"});
  }

  Fleet& fleet_;
  std::vector<Batch> slices_;
  Strings wanted_;
  Strings unmanaged_;
  /// By their reason as written.
  std::map<std::string, Strings> rejected_;
  std::optional<Inventory> inventory_;
  std::vector<Batch> batches_;
  /// By nodeset and placement policy: the batch that has room.
  std::map<std::pair<const Nodeset*, int>, size_t> open_;
};

}  // namespace

void resume(Fleet& fleet, const Strings& nodes) {
  Resumption(fleet, without_rollout_nodes(fleet, nodes)).run();
}

}  // namespace slurmboot
