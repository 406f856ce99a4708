#include "base/journal.h"

#include <fcntl.h>

#include <fstream>

#include "base/error.h"

// After a header line, each line is TABLE, KEY and the row's fields, with a tab after each.
// A later line replaces an earlier one with its table and key; one without fields removes it.
namespace slurmboot {
namespace {

constexpr std::string_view kMagic = "slurmboot-state ";
constexpr size_t kBatchBytes = 256 << 10;

void append_field(std::string& line, std::string_view field) {
  for (const char c : field) {
    if (c == '\\' || c == '\t' || c == '\n' || c == '\0') {
      line += {'\\', static_cast<char>(c == '\\' ? c : c + '0')};
    } else {
      line += c;
    }
  }
  line += '\t';
}

Strings fields_of(std::string_view line) {
  Strings fields(1);
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\t') {
      fields.emplace_back();
    } else if (line[at] == '\\' && at + 1 < line.size()) {
      ++at;
      fields.back() += static_cast<char>(line[at] == '\\' ? '\\' : line[at] - '0');
    } else {
      fields.back() += line[at];
    }
  }
  fields.pop_back();
  return fields;
}

std::string address_of(std::string_view table, std::string_view key) {
  std::string address;
  append_field(address, table);
  append_field(address, key);
  return address;
}

std::string header() { return fmt::format("{}{}\n", kMagic, Journal::kFormat); }

}  // namespace

Journal::Journal(fs::path path, Access access) : path_(std::move(path)), access_(access) {
  load();
  if (access_ == Access::kReadWrite && lines_ > 2 * rows_.size() + 1000) compact();
}

void Journal::load() {
  std::ifstream file(path_.string(), std::ios::binary);
  if (!file && errno != ENOENT) throw_errno("open", path_.string());
  // A line without its newline, or with a NUL, is where a power cut ended the file.
  for (std::string line; std::getline(file, line) && !file.eof() && !line.contains('\0');
       end_ += line.size() + 1) {
    if (end_ == 0) {
      if (line + "\n" == header()) continue;
      throw Error("{} {}", path_.string(),
                  line.starts_with(kMagic)
                      ? "was written by a newer slurmboot; use that agent"
                      : "is not slurmboot's state; move it away to start afresh");
    }
    const size_t fields = line.find('\t', line.find('\t') + 1) + 1;
    ++lines_;
    if (fields == line.size()) {
      rows_.erase(line);
    } else {
      rows_.insert_or_assign(line.substr(0, fields), line.substr(fields));
    }
  }
  if (file.bad()) throw_errno("read", path_.string());
}

void Journal::compact() {
  PendingFile file(path_);
  std::string batch = header();
  end_ = 0;
  const auto write_batch = [&] {
    write_at(file.fd(), end_, batch, path_);
    end_ += std::exchange(batch, {}).size();
  };
  for (const auto& [address, fields] : rows_) {
    batch.append(address).append(fields).append("\n");
    if (batch.size() > kBatchBytes) write_batch();
  }
  write_batch();
  file.commit({}, Durability::kSynced);
}

Strings Journal::get(std::string_view table, std::string_view key, size_t width) const {
  const std::scoped_lock lock(mutex_);
  const auto found = rows_.find(address_of(table, key));
  Strings row = found == rows_.end() ? Strings() : fields_of(found->second);
  row.resize(width);
  return row;
}

Strings Journal::keys(std::string_view table,
                      const std::function<bool(const std::string&)>& select) const {
  std::string prefix;
  append_field(prefix, table);
  Strings keys;
  std::unique_lock lock(mutex_);
  for (auto row = rows_.lower_bound(prefix);
       row != rows_.end() && row->first.starts_with(prefix);) {
    // `select` may read the journal.
    const std::string address = row->first;
    lock.unlock();
    if (std::string key = fields_of(address).at(1); !select || select(key))
      keys.push_back(std::move(key));
    lock.lock();
    row = rows_.upper_bound(address);
  }
  return keys;
}

void Journal::stage(std::string_view table, std::string_view key, const Strings& row) {
  const std::string address = address_of(table, key);
  std::string fields;
  for (const std::string& field : row) append_field(fields, field);
  const std::scoped_lock lock(mutex_);
  const auto found = rows_.find(address);
  if (fields == (found == rows_.end() ? "" : found->second)) return;
  staged_.append(address).append(fields).append("\n");
  if (fields.empty()) {
    rows_.erase(found);
  } else {
    rows_.insert_or_assign(address, fields);
  }
  if (staged_.size() > kBatchBytes) write_staged();
}

void Journal::set(std::string_view table, std::string_view key, const Strings& row) {
  stage(table, key, row);
  flush();
}

void Journal::flush() {
  const std::scoped_lock lock(mutex_);
  write_staged();
}

void Journal::write_staged() {
  if (access_ == Access::kReadOnly) staged_.clear();
  if (staged_.empty()) return;
  if (!fd_) {
    fd_ = open_file(path_, O_WRONLY | O_CREAT);
    if (::ftruncate(fd_.get(), static_cast<off_t>(end_)) != 0) throw_errno("write", path_.string());
  }
  const std::string text = end_ == 0 ? header() + staged_ : staged_;
  write_at(fd_, end_, text, path_);
  is_new_ = is_new_ || end_ == 0;
  end_ += text.size();
  staged_.clear();
  unsynced_ = true;
}

void Journal::sync() {
  const std::scoped_lock lock(mutex_);
  write_staged();
  if (std::exchange(unsynced_, false) && ::fdatasync(fd_.get()) != 0) {
    throw_errno("write", path_.string());
  }
  if (std::exchange(is_new_, false)) sync_file(open_file(path_.parent_path(), O_RDONLY), path_);
}

}  // namespace slurmboot
