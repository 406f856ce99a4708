#include "agent/trust.h"

#include <algorithm>

#include "agent/state.h"
#include "cloud/signing.h"

namespace slurmboot {
namespace {

/// Without root there is only --render, which runs nothing and cannot read the node's state.
Journal pins() {
  return ::geteuid() == 0 ? read_node_journal() : Journal("/dev/null", Journal::Access::kReadOnly);
}

}  // namespace

Trust::Trust(std::string lineage, const std::string& offered, bool may_store)
    : lineage_(std::move(lineage)),
      may_store_(may_store),
      keys_(split(pins().value("signers", lineage_), " ")) {
  if (offered.empty() || std::ranges::contains(keys_, offered)) return;
  keys_.push_back(offered);
  store();
}

void Trust::bind_to(const std::string& bundle_key) {
  const Journal journal = pins();
  const std::string pinned = journal.value("signed-channel", bundle_key);
  if (keys_.empty() && !pinned.empty()) {
    lineage_ = pinned;
    keys_ = split(journal.value("signers", lineage_), " ");
  } else if (!keys_.empty() && pinned != lineage_ && may_store_) {
    prepare_node_directories();
    update_node_journal([&](Journal& writable) {
      writable.set("signed-channel", bundle_key, {lineage_});
      writable.sync();
    });
  }
}

void Trust::check(const Channel& channel, const Release& release, const std::string& place) {
  if (keys_.empty()) return;
  const size_t known = keys_.size();
  for (const std::string& successor : succession_of(key(), channel.key_changes)) {
    if (!std::ranges::contains(keys_, successor)) keys_.push_back(successor);
  }
  if (keys_.size() > known) store();
  require_signature(release, key(), place);
}

void Trust::store() const {
  if (!may_store_) return;
  prepare_node_directories();
  update_node_journal([&](Journal& journal) {
    journal.set("signers", lineage_, {join(keys_, " ")});
    journal.sync();
  });
}

}  // namespace slurmboot
