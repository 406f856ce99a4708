#pragma once

#include "agent/apply.h"
#include "agent/bundle_cache.h"
#include "agent/context.h"
#include "agent/run_events.h"
#include "agent/step_log.h"
#include "agent/trust.h"
#include "base/file_lock.h"
#include "cloud/bundle_source.h"

namespace slurmboot {

/// One call's work on one bundle: lock, fetch, plan, and apply or show.
class Session {
 public:
  Session(const AgentOptions& options, const Instance& instance, Credentials& credentials,
          const std::string& source);

  /// They return the exit status. `preview` is --dry-run or --render.
  int apply();
  int preview();
  int run_on_preemption();

 private:
  static constexpr const char* kFetchStep = "agent:fetch";

  /// Takes the lock of `key` and starts reporting under it. Returns whether it had to wait.
  bool enter(const std::string& key);
  void start_reporting();
  void fetch();
  void fetch_from_source(Seconds patience);
  void open_archive(Seconds patience);
  Release choose_release();
  void hand_over_to(const Release& release);
  void check_signature(const std::string& digest, const std::string& place);
  /// The bundle that was last fetched, verified.
  const Manifest& read_copy();
  void load(const Manifest& manifest);
  std::string key_for(const Manifest& manifest) const;
  void remember_source() const;
  bool has_run_this_boot() const;
  Context context() const;
  int fetch_and_converge();
  int converge();
  void leave_mark(int exit_status);
  int conclude(const std::string& state, int exit_status);

  const AgentOptions& options_;
  const Instance& instance_;
  Credentials& credentials_;
  BundleSource source_;
  Journal::Access access_;
  Trust trust_;
  /// The channel, and then just the release that is applied, for its signature.
  std::optional<Channel> signed_;
  Paths paths_;
  std::string boot_;
  std::optional<FileLock> lock_;
  std::unique_ptr<Journal> journal_;
  std::optional<RunEvents> events_;
  std::optional<StatusBoard> board_;
  std::optional<StepLog> fetch_log_;
  std::optional<ObjectStore> store_;
  std::optional<Archive> archive_;
  /// As `bundle` would write it, if the source is a channel.
  std::string startup_script_;
  /// The copy on disk, when the source cannot be read.
  std::optional<Manifest> copy_;
  const Manifest* manifest_ = nullptr;
  std::optional<Node> node_;
  std::optional<BundleCache> cache_;
};

}  // namespace slurmboot
