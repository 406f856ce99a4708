#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "base/file.h"
#include "base/text.h"

namespace slurmboot {

/// Rows of text by table and key, kept in a file that is only appended to. A crash or a power cut
/// can lose the rows since the last `sync`, and nothing else. Thread-safe; one process at a time
/// may write, under a lock of the caller's.
class Journal {
 public:
  static constexpr int kFormat = 1;

  /// With kReadOnly, changes stay in memory.
  enum class Access { kReadOnly, kReadWrite };

  /// Throws Error for a file of a newer format.
  Journal(fs::path path, Access access);

  /// Padded to `width` fields, so that a missing row reads as empty fields.
  Strings get(std::string_view table, std::string_view key, size_t width) const;
  std::string value(std::string_view table, std::string_view key) const {
    return get(table, key, 1)[0];
  }

  /// The keys that `select` accepts, in order.
  Strings keys(std::string_view table,
               const std::function<bool(const std::string&)>& select = {}) const;

  /// Writes nothing if the row is already so. An empty row removes it.
  void set(std::string_view table, std::string_view key, const Strings& row);

  /// As `set`, but the row need not reach the file before the next `set`, `flush` or `sync`.
  void stage(std::string_view table, std::string_view key, const Strings& row);

  /// Makes every row so far survive a crash of this process.
  void flush();

  /// Makes every row so far survive a power cut.
  void sync();

 private:
  void load();
  void compact();
  void write_staged();

  fs::path path_;
  Access access_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> rows_;
  UniqueFd fd_;
  std::string staged_;
  uint64_t end_ = 0;
  size_t lines_ = 0;
  bool unsynced_ = false;
  bool is_new_ = false;
};

}  // namespace slurmboot
