#include "bundler/collect.h"

#include <algorithm>
#include <boost/filesystem/directory.hpp>
#include <thread>

#include "base/error.h"
#include "base/parallel.h"
#include "bundler/script_check.h"
#include "manifest/audience.h"
#include "manifest/plain_text.h"
#include "manifest/yaml_reader.h"

namespace slurmboot {
namespace {

/// A larger script is an installer with a payload, and is packed as it is.
constexpr uint64_t kMaxScriptBytes = kMaxYamlBytes;

struct Found {
  Entry entry;
  fs::path path;
};

class Collector {
 public:
  explicit Collector(const std::vector<fs::path>& outputs) {
    for (const fs::path& output : outputs) {
      struct stat info{};
      if (::stat(output.c_str(), &info) == 0) outputs_.emplace(info.st_dev, info.st_ino);
    }
  }

  bool is_over_limit() const { return files_ > kMaxBundleFiles || bytes_ > kMaxBundleBytes; }

  /// Throws Error, with a remedy after the semicolon.
  Sources collect(Runner& runner) {
    const RunnerInput& input = runner.input;
    if (input.source.empty() != input.content.has_value()) {
      throw Error("a runner needs either source or content; give one of the two");
    }
    found_.clear();
    Sources sources{&runner};
    if (!input.with.empty()) {
      if (runner.type == RunnerType::kData) {
        throw Error("with is for scripts and playbooks; make the source a directory");
      }
      runner.program = input.content ? "main" : fs::path(input.source).filename().string();
      add({{Entry::Kind::kDirectory}});
    }
    const size_t main = found_.size();
    if (input.content) {
      add({{Entry::Kind::kFile, runner.program, input.content->size()}});
    } else {
      add_named(input.source, runner.program);
    }
    sources.text = input.content.value_or("");
    if (runner.type != RunnerType::kData) load_program(runner, found_[main], sources.text);
    for (const std::string& path : input.with) {
      add_named(
          path,
          fs::path(tidy_path(fs::absolute(path).lexically_normal().string())).filename().string());
    }

    std::ranges::sort(found_, {},
                      [](const Found& found) -> const auto& { return found.entry.path; });
    for (Found& found : found_) {
      if (!sources.entries.empty() && sources.entries.back().path == found.entry.path) {
        throw Error("two of this runner's files are called {}; rename one", found.entry.path);
      }
      sources.entries.push_back(std::move(found.entry));
      sources.paths.push_back(std::move(found.path));
    }
    return sources;
  }

 private:
  static void load_program(const Runner& runner, Found& program, std::string& text) {
    if (!program.entry.is_file()) {
      throw Error("{} is a directory; name the file to run, and add the rest under with",
                  runner.input.source);
    }
    program.entry.kind = Entry::Kind::kExecutable;
    if (program.entry.size > kMaxScriptBytes) return;
    if (!program.path.empty()) text = read_file(std::exchange(program.path, {}));
    text = plain_text(std::move(text));
    program.entry.size = text.size();
  }

  void add(Found found) {
    ++files_;
    bytes_ += found.entry.size;
    if (is_over_limit()) {
      throw Error(
          "a bundle holds at most {} files and {}; pack the tree as one archive, or put it on a "
          "share",
          kMaxBundleFiles, format_size(kMaxBundleBytes));
    }
    found_.push_back(std::move(found));
  }

  /// A path that the user named is followed if it is a symlink; those below it are kept as links.
  void add_named(const std::string& source, const std::string& name) {
    if (source.starts_with("gs://")) {
      throw Error("{} is not on this machine; copy it here first", source);
    }
    struct stat info{};
    if (::stat(source.c_str(), &info) != 0) {
      throw Error(
          "cannot read {}: {}; check the path, which in a cluster file is relative to that file",
          source, std::generic_category().message(errno));
    }
    if (outputs_.contains({info.st_dev, info.st_ino})) {
      throw Error("{} is an input and an output; choose another place for the output", source);
    }
    add_tree(source, name, info);
  }

  void add_tree(const fs::path& path, const std::string& name, const struct stat& info) {
    if (!is_utf8(name)) throw Error("the name of {} is not UTF-8; rename it", path.string());
    if (S_ISLNK(info.st_mode)) {
      return add({{Entry::Kind::kSymlink, name, 0, fs::read_symlink(path).string()}, path});
    }
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) {
      throw Error("{} is a device, a socket or a pipe; only files can be packed", path.string());
    }
    if (::access(path.c_str(), R_OK) != 0)
      throw Error("cannot read {}; check its mode", path.string());
    if (S_ISREG(info.st_mode)) {
      const auto kind =
          (info.st_mode & S_IXUSR) != 0 ? Entry::Kind::kExecutable : Entry::Kind::kFile;
      return add({{kind, name, static_cast<uint64_t>(info.st_size)}, path});
    }
    add({{Entry::Kind::kDirectory, name}, path});
    for (const fs::directory_entry& child : fs::directory_iterator(path)) {
      struct stat child_info{};
      if (::lstat(child.path().c_str(), &child_info) != 0)
        throw_errno("read", child.path().string());
      if (outputs_.contains({child_info.st_dev, child_info.st_ino})) continue;
      add_tree(child.path(), (fs::path(name) / child.path().filename()).string(), child_info);
    }
  }

  std::set<std::pair<dev_t, ino_t>> outputs_;
  std::vector<Found> found_;
  size_t files_ = 0;
  uint64_t bytes_ = 0;
};

void report(const Origin& origin, const std::string& what, Diagnostics& diagnostics) {
  const size_t split_at = what.rfind("; ");
  diagnostics.error(origin, what.substr(0, split_at),
                    split_at == std::string::npos ? "check the path" : what.substr(split_at + 2));
}

void check_program(const Sources& sources, Diagnostics& diagnostics) {
  const Runner& runner = *sources.runner;
  // Too large to have been read.
  if (sources.text.empty() && std::ranges::any_of(sources.entries, [&](const Entry& entry) {
        return entry.path == runner.program && entry.size > 0;
      })) {
    return;
  }
  const Origin origin =
      runner.input.content ? runner.origin.at("content") : Origin{runner.input.source};
  if (runner.type == RunnerType::kShell) check_script(sources.text, origin, diagnostics);
  if (runner.type != RunnerType::kAnsible) return;
  check_playbook(sources.text, origin, diagnostics);
  for (const char* folder : {"roles", "templates"}) {
    const std::string word(folder, std::strlen(folder) - 1);
    const fs::path sibling = fs::path(runner.input.source).parent_path() / folder;
    if (runner.input.with.empty() && !runner.input.content && fs::is_directory(sibling) &&
        sources.text.contains(word)) {
      diagnostics.warn(runner.origin, sibling.string() + " does not travel with this playbook",
                       "add it with --with, or under with: in a cluster file");
    }
  }
}

void load_hook(Hook& hook, Diagnostics& diagnostics) {
  if (!hook.source.empty()) hook.content = read_file(hook.source, 1 << 20);
  hook.content = plain_text(std::move(hook.content));
  check_script(hook.content, hook.source.empty() ? hook.origin.at("content") : Origin{hook.source},
               diagnostics);
  if (!hook.content.starts_with("#!")) hook.content.insert(0, "#!/bin/bash\n");
}

}  // namespace

std::vector<Sources> collect(Cluster& cluster, const std::vector<fs::path>& outputs,
                             Diagnostics& diagnostics) {
  std::vector<Sources> all;
  Collector collector(outputs);
  for_each_runner(cluster, [&](Runner& runner) {
    try {
      if (!collector.is_over_limit()) all.push_back(collector.collect(runner));
    } catch (const std::runtime_error& error) {
      report(runner.origin.at("source"), error.what(), diagnostics);
    }
  });

  std::vector<Diagnostics> findings(all.size());
  parallel_for(
      all.size(), std::thread::hardware_concurrency(),
      [&](size_t index, size_t /*worker*/) { check_program(all[index], findings[index]); });
  for (const Diagnostics& found : findings) diagnostics.adopt(found);

  if (!cluster.controller) return all;
  for (Hook& hook : cluster.controller->hooks) {
    try {
      load_hook(hook, diagnostics);
    } catch (const Error& error) {
      report(hook.origin.at("source"), error.what(), diagnostics);
    }
  }
  return all;
}

}  // namespace slurmboot
