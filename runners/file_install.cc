#include <fcntl.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "runners/file.h"

namespace slurmboot {
namespace {

constexpr size_t kWriters = 3;
/// With more files than this to replace, one sync of their file system is cheaper than one each.
constexpr size_t kMostSingleSyncs = 32;

}  // namespace

/// One pass of `install`: directories, then new versions beside their targets, then the renames.
class Placement::Installation {
 public:
  Installation(const Placement& placement, std::vector<size_t> indices,
               const std::function<bool(const fs::path&)>& is_shared)
      : placement_(placement),
        ledger_(placement.ledger_),
        named_(placement.named_permissions()),
        is_shared_(is_shared),
        is_private_(!placement.runner_.destination.starts_with('/')),
        indices_(std::move(indices)),
        wanted_(placement.entries_.size()) {}
  Installation(const Installation&) = delete;
  Installation& operator=(const Installation&) = delete;

  ~Installation() {
    try {
      for (size_t next = renamed_; next < indices_.size(); ++next) {
        const fs::path path = path_of(indices_[next]);
        ::unlinkat(walker_.find(path.parent_path()), ledger_.temporary_name(path).c_str(), 0);
      }
    } catch (const Error&) {
      // The failure that brought us here is the one to report; the next run reuses these names.
    }
  }

  void run() {
    for (const size_t index : indices_) prepare(index);
    std::erase_if(indices_,
                  [&](size_t index) { return entry(index).kind == Entry::Kind::kDirectory; });
    write_contents();
    if (replacements_ > kMostSingleSyncs) {
      for (const auto& [device, directory] : devices_) {
        if (::syncfs(open_file(directory, O_RDONLY).get()) != 0)
          throw_errno("write", directory.string());
      }
    }
    for (const size_t index : indices_) claim(index);
    // A file must never be on disk without its claim: it would pass for the node's own.
    is_private_ ? ledger_.flush() : ledger_.sync();
    for (; renamed_ < indices_.size(); ++renamed_) put_in_place(indices_[renamed_]);
    for (const fs::path& directory : directories_) ledger_.end_writing_in(directory);
    ledger_.flush();
  }

 private:
  struct OpenFile {
    UniqueFd fd;
    Permissions permissions;
    uint64_t missing;
    bool replaces;
  };

  const Entry& entry(size_t index) const { return placement_.entries_[index]; }
  fs::path path_of(size_t index) const { return placement_.path_of(entry(index)); }

  void prepare(size_t index) {
    const fs::path path = path_of(index);
    walker_.make(path.parent_path());
    const OnDisk found = look_at(path, walker_);
    const mode_t mode = found.info.st_mode;
    if (entry(index).kind == Entry::Kind::kDirectory) return make_directory(index, found);
    if (found.exists() && !S_ISREG(mode) && !S_ISLNK(mode)) {
      throw Error("cannot write {}: it is a {}; name a file as the destination", path.string(),
                  S_ISDIR(mode) ? "directory" : "device, socket or pipe");
    }
    if (found.exists() && !is_private_) {
      ++replacements_;
      devices_.try_emplace(found.info.st_dev, path.parent_path());
    }
    if (!is_private_ && !is_shared_(path) && directories_.insert(path.parent_path()).second) {
      ledger_.begin_writing_in(path.parent_path());
    }
    wanted_[index] = true;
    if (entry(index).kind == Entry::Kind::kSymlink) return make_symlink(index, found);
    if (entry(index).size == 0) finish(begin(index, walker_), path);
  }

  void make_directory(size_t index, const OnDisk& found) {
    const fs::path path = path_of(index);
    if (found.exists() && !S_ISDIR(found.info.st_mode)) {
      throw Error("cannot create the directory {}: something else is there; move it away",
                  path.string());
    }
    const Permissions permissions = placement_.permissions_for(entry(index), found, named_);
    ledger_.claim(path, {.mark = "d", .shared = is_shared_(path)});
    ledger_.flush();
    if (!found.exists() && ::mkdirat(found.directory, found.name.c_str(), permissions.mode) != 0 &&
        errno != EEXIST) {
      throw_errno("create", path.string());
    }
    const UniqueFd fd(::openat(found.directory, found.name.c_str(),
                               O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    set_permissions(fd, permissions, path);
  }

  void make_symlink(size_t index, const OnDisk& found) {
    const std::string name = ledger_.temporary_name(path_of(index));
    ::unlinkat(found.directory, name.c_str(), 0);
    if (::symlinkat(entry(index).value.c_str(), found.directory, name.c_str()) != 0 ||
        ::fchownat(found.directory, name.c_str(), named_.owner, named_.group,
                   AT_SYMLINK_NOFOLLOW) != 0) {
      throw_errno("write", path_of(index).string());
    }
  }

  OpenFile begin(size_t index, DirectoryWalker& walker) const {
    const fs::path path = path_of(index);
    const OnDisk found = look_at(path, walker);
    OpenFile file{create_in(found.directory, ledger_.temporary_name(path), path),
                  placement_.permissions_for(entry(index), found, named_), entry(index).size,
                  found.exists() && !is_private_};
    if (S_ISREG(found.info.st_mode) && !is_public_directory(found.directory)) {
      copy_access_rules(found, file.fd);
    }
    return file;
  }

  /// A new file needs no sync: if a power cut empties it, the next run sees that and writes it
  /// again.
  void finish(OpenFile file, const fs::path& path) const {
    set_permissions(file.fd, file.permissions, path);
    if (file.replaces && replacements_ <= kMostSingleSyncs) sync_file(file.fd, path);
    // NFS reports a full disk here.
    if (::close(file.fd.release()) != 0) throw_errno("write", path.string());
  }

  void write_contents() {
    const auto layout = lay_out(placement_.entries_);
    std::array<DirectoryWalker, kWriters> walkers;
    // Each writer holds two chunks; with very many files, their names need that memory.
    const size_t writers = wanted_.size() > kMaxBundleFiles / 2 ? 1 : kWriters;
    parallel_for(layout.size(), writers, [&](size_t chunk, size_t worker) {
      std::string plain;
      for (const Piece& piece : layout[chunk]) {
        if (!wanted_[piece.entry]) continue;
        if (plain.empty()) plain = placement_.read_(placement_.runner_.payload.content[chunk]);
        write_piece(piece, std::string_view(plain).substr(piece.chunk_offset, piece.size),
                    walkers.at(worker));
      }
    });
  }

  void write_piece(const Piece& piece, std::string_view bytes, DirectoryWalker& walker) {
    const fs::path path = path_of(piece.entry);
    if (piece.size == entry(piece.entry).size) {
      OpenFile whole = begin(piece.entry, walker);
      write_at(whole.fd, 0, bytes, path);
      return finish(std::move(whole), path);
    }
    std::unique_lock lock(mutex_);
    auto open = open_.find(piece.entry);
    if (open == open_.end()) open = open_.emplace(piece.entry, begin(piece.entry, walker)).first;
    lock.unlock();
    write_at(open->second.fd, piece.file_offset, bytes, path);
    lock.lock();
    open->second.missing -= piece.size;
    if (open->second.missing > 0) return;
    OpenFile file = std::move(open_.extract(open).mapped());
    lock.unlock();
    finish(std::move(file), path);
  }

  void claim(size_t index) {
    const fs::path path = path_of(index);
    const OnDisk found = look_at(path, walker_);
    const Claim old = ledger_.claim_on(path);
    Claim claim{mark_of(entry(index)), "", entry(index).kind == Entry::Kind::kExecutable,
                is_shared_(path), old.has_original};
    if (found.exists() && !old.mark.empty()) {
      claim.earlier_mark = old.mark == claim.mark ? old.earlier_mark : old.mark;
    } else if (found.exists() && !claim.shared && !is_private_) {
      ledger_.keep_original(path, found);
      claim.has_original = true;
    }
    ledger_.claim(path, claim);
  }

  void put_in_place(size_t index) {
    const fs::path path = path_of(index);
    const int directory = walker_.make(path.parent_path());
    if (::renameat(directory, ledger_.temporary_name(path).c_str(), directory,
                   path.filename().c_str()) != 0) {
      throw_errno("replace", path.string());
    }
    ledger_.note_written(path, entry(index), walker_);
  }

  const Placement& placement_;
  Ledger& ledger_;
  Permissions named_;
  const std::function<bool(const fs::path&)>& is_shared_;
  bool is_private_;
  std::vector<size_t> indices_;
  std::vector<bool> wanted_;
  size_t renamed_ = 0;
  size_t replacements_ = 0;
  std::map<dev_t, fs::path> devices_;
  std::set<fs::path> directories_;
  DirectoryWalker walker_;
  std::mutex mutex_;
  std::map<size_t, OpenFile> open_;
};

bool Placement::install(const Filter& filter,
                        const std::function<bool(const fs::path&)>& is_shared) const {
  std::vector<size_t> indices = differences(filter);
  if (indices.empty()) return false;
  Installation(*this, std::move(indices), is_shared).run();
  return true;
}

}  // namespace slurmboot
