#include "agent/storage/exports.h"

#include <arpa/inet.h>

#include <bit>

#include "agent/slurm/handout.h"
#include "agent/system_files.h"
#include "agent/systemd.h"
#include "base/sha256.h"
#include "runners/directory.h"

namespace slurmboot {
namespace {

constexpr const char* kExportsFile = "/etc/exports.d/slurmboot.exports";

std::string exports_text(const Context& context) {
  const Cluster& cluster = context.cluster();
  std::map<std::string, std::string> access;
  for (const std::string& directory : exported_directories(cluster)) access[directory] = "rw";
  if (!state_share(cluster)) access[handout_directory().string()] = "ro";
  if (access.empty()) return "";

  Strings networks = cluster.controller->allowed_networks;
  if (networks.empty())
    networks = {network_of(context.node.instance.address, context.node.instance.subnet_mask)};
  std::string text = "# Written by slurmboot, which undoes edits.\n";
  for (const auto& [directory, mode] : access) {
    text += octal_escape(directory);
    // secure: only root on a client can mount, or speak NFS in root's name.
    for (const std::string& network : networks) {
      text += fmt::format(" {}({},secure,no_root_squash,no_subtree_check)", network, mode);
    }
    text += "\n";
  }
  return text;
}

}  // namespace

std::string network_of(const std::string& address, const std::string& mask) {
  in_addr host{};
  in_addr bits{};
  if (::inet_pton(AF_INET, address.c_str(), &host) != 1 ||
      ::inet_pton(AF_INET, mask.c_str(), &bits) != 1) {
    throw Error(
        "metadata does not tell this controller's subnet; set allowed_networks in the cluster "
        "file");
  }
  host.s_addr &= bits.s_addr;
  std::array<char, INET_ADDRSTRLEN> text{};
  return fmt::format("{}/{}", ::inet_ntop(AF_INET, &host, text.data(), text.size()),
                     std::popcount(bits.s_addr));
}

Step exports_step(const Context& context) {
  const auto files = [&context] { return SystemFiles{{kExportsFile, exports_text(context)}}; };
  const auto check = [&context, files]() -> std::string {
    const std::string text = exports_text(context);
    if (text.empty() && !fs::exists(kExportsFile)) return "";
    if (context.journal.value("slurm", "exports") != sha256(text + context.boot))
      return "they are not in force";
    return text.empty() || unit_is_active("nfs-server") ? stale_reason(files())
                                                        : "the NFS server is not running";
  };
  const auto action = [&context, files](StepLog& /*log*/) {
    if (!find_program("exportfs")) {
      throw Error(
          "this controller has no NFS server; install nfs-kernel-server (Debian, Ubuntu) or "
          "nfs-utils (Rocky)");
    }
    for (const std::string& directory : exported_directories(context.cluster()))
      DirectoryWalker().make(directory);
    const std::string text = exports_text(context);
    install_files(files());
    if (!text.empty()) systemctl({"start", "nfs-server"});
    run_checked({.argv = {"exportfs", "-ra"}});
    context.journal.set("slurm", "exports", {sha256(text + context.boot)});
    return Effect::kChanged;
  };
  return {"slurm:exports", check, action, [files] { return preview_files(files()); }};
}

}  // namespace slurmboot
