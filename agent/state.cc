#include "agent/state.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/error.h"
#include "base/log.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

fs::path boot_token_file() { return fs::path(kRunRoot) / "boot"; }
fs::path node_journal_file() { return fs::path(kStateRoot) / "node"; }

}  // namespace

void prepare_node_directories() {
  ensure_directory(kRunRoot, {0755});
  ensure_directory(kStateRoot, {0700});
  ensure_directory(kLogRoot, {0700});
  if (fs::exists(boot_token_file())) return;
  const FileLock lock = lock_node();
  if (!fs::exists(boot_token_file())) {
    replace_file(boot_token_file(), to_hex(random_bytes(8)), {}, Durability::kUnsynced);
  }
}

std::string current_boot() {
  return short_digest(sha256(read_file("/proc/sys/kernel/random/boot_id") +
                             read_file_if_present(boot_token_file()).value_or("")));
}

FileLock lock_node() { return FileLock(fs::path(kRunRoot) / "_node.lock"); }

Journal read_node_journal() { return {node_journal_file(), Journal::Access::kReadOnly}; }

void update_node_journal(const std::function<void(Journal&)>& change) {
  const FileLock lock = lock_node();
  Journal journal(node_journal_file(), Journal::Access::kReadWrite);
  change(journal);
}

FileLock lock_bundle(const Paths& paths, bool& waited) {
  return FileLock(paths.lock(), [&] {
    if (std::ranges::contains(split(environment_value(kHeldKeysVariable), " "), paths.key)) {
      throw InputError(
          "a runner started the agent for its own bundle, which would wait for ever; "
          "give the inner bundle a name or a channel of its own");
    }
    log::info("waiting for another agent to finish");
    waited = true;
  });
}

std::unique_ptr<Journal> open_journal(const Paths& paths, const std::string& instance,
                                      Journal::Access access) {
  if (access == Journal::Access::kReadWrite) {
    for (const fs::path& directory : {paths.state(), paths.work(), paths.cache()}) {
      ensure_directory(directory, {0700});
    }
  }
  auto journal = std::make_unique<Journal>(paths.journal(), access);
  const std::string owner = journal->value("meta", "instance");
  if (owner == instance) return journal;
  if (!owner.empty()) log::info("this disk comes from instance {}; starting afresh", owner);
  for (const char* table : {"meta", "runner", "edit", "seen", "mounted", "slurm"}) {
    for (const std::string& key : journal->keys(table)) journal->stage(table, key, {});
  }
  journal->set("meta", "instance", {instance});
  return journal;
}

}  // namespace slurmboot
